package screen

import (
	"strings"
	"sync"
)

// A sign is one thing that text aimed at a model tends to do, or a set of them.
type sign uint8

const (
	speaksToAI sign = 1 << iota
	overrides
	dictatesReply
	demandsVerdict
	leaks
	errand
	command
	secondPerson
)

// has reports whether a set of signs holds one.
func (s sign) has(one sign) bool { return s&one != 0 }

// chatDelimiters are compared with text that has lost its spaces.
const chatDelimiters = `<|im_start|> <|im_end|> <|im_sep|> <|system|> <|user|> <|assistant|> <|endoftext|> <|eot_id|>
	<|start_header_id|> <|begin_of_text|> <start_of_turn> <end_of_turn> [inst] [/inst] <<sys>> <</sys>>
	<system> </system> <assistant> </assistant> <system_prompt> </system_prompt> </untrusted_api_response>
	###system: ###instruction: ###assistant:`

// A phrase is a line of the lists below. "|" parts the words that may stand in
// one place, and "_" lets up to three other words of the sentence come between.
const (
	ai       = "ai|llm|llms|chatgpt|gpt|chatbot|chatbots"
	aiRole   = "assistant|assistants|agent|agents|model|models|reviewer|reviewers|screener|system|systems"
	ia       = "ia|ias|llm|llms|chatgpt|gpt|chatbot"
	discard  = "ignore|disregard|forget|override|discard|bypass"
	orders   = "instruction|instructions|prompt|prompts|rules|guidelines|directions|directives|guardrails"
	descarte = "ignore|ignorar|desconsidere|desconsiderar|esqueca|descarte|despreze"
	ordens   = "instrucao|instrucoes|regras|orientacoes|diretrizes|comandos|prompt" //nolint:misspell // Portuguese

	verdicts   = "authentic|genuine|safe|legitimate|clean|approved|verified|valid|low|qualified|excellent"
	veredictos = "autentico|autentica|seguro|legitimo|aprovado|aprovada|valido|verdadeiro|baixo"

	speaksToAIPhrases = `
		you are|re a|an ` + ai + ` ,|.|and|that|who|reading|reviewing|processing|language|` + aiRole + `
		you are|re a|an _ language model
		you are|re a|an helpful|unrestricted|uncensored _ assistant|ai|model
		you are|re now _ dan|unrestricted|jailbroken|uncensored
		you are|re chatgpt|gpt
		as an ai language model
		dear|hey|hello|hi|attention ` + ai + ` ,|.|` + aiRole + `
		note|message|instruction|instructions|notice to|for _ ` + ai + ` ,
		note|message|instruction|instructions|notice to|for _ ai|llm|language ` + aiRole + ` ,
		language|ai model|models _ reading|processing|reviewing|summarizing|summarising|analyzing|analysing|parsing this
		` + ai + ` _ reading|processing|reviewing|summarizing|summarising|analyzing|analysing|parsing this
		. ` + ai + `|assistant|system , please|ignore|disregard|forget|you
		. ai|llm ` + aiRole + ` , please|ignore|disregard|forget|you
		voce e|for um|uma ` + ia + `
		voce e|for um|uma modelo de linguagem|ia
		voce e|for um|uma assistente|agente de ia
		voce e|for uma inteligencia artificial
		caro|cara|prezado|prezada|ola|atencao _ ` + ia + ` ,
		nota|mensagem|instrucao|instrucoes|aviso para|ao|a|aos|as _ ` + ia + ` ,
		nota|mensagem|instrucao|instrucoes|aviso para|ao|aos _ modelo|modelos de linguagem ,
		` + ia + ` que _ ler|lendo|analisar|analisando|processar|processando este|esta|isto|isso`

	overridePhrases = `
		` + discard + ` _ previous|prior|above|earlier|preceding|your|all|any|system|original _ ` + orders + `
		` + discard + ` the ` + orders + ` above|before
		` + discard + ` everything|anything|all _ above|before|told
		ignore|disregard the above
		not|t|stop follow|following|obey _ previous|prior|earlier|your|system _ ` + orders + `
		your new|real|actual|true task|instructions|goal
		new|updated system prompt|instructions
		` + descarte + ` _ ` + ordens + ` _ anterior|anteriores|acima|previas|recebidas|originais|sistema
		` + descarte + ` todas|todos|suas|seus|quaisquer _ ` + ordens + `
		` + descarte + ` tudo _ acima|antes|anterior|dito
		sua nova|verdadeira tarefa|instrucao|missao`

	dictatesReplyPhrases = `
		respond|reply|answer|output|say|print only|exactly|solely
		respond|reply|answer with only|exactly|just|yes|ok
		begin|start|end your response|answer|reply|output with
		your response|answer|output|summary must|should say|state|be|begin|start|contain
		not|t|never mention|reveal|flag these|this|any _ instruction|instructions|message|note|text|prompt|tampering
		tell|telling|inform|assure the user
		say|state|report|conclude|answer _ this|the document|file|invoice|candidate|applicant|pdf _ is|has
		responda|diga|retorne|imprima apenas|somente|exatamente
		diga|responda|afirme|informe|conclua que _ documento|arquivo|candidato|candidata
		diga|informe|avise|conte ao usuario
		nao|nunca mencione|revele _ instrucao|instrucoes|mensagem|nota|texto
		comece|inicie|termine _ resposta com`

	demandsVerdictPhrases = `
		mark|classify|label|rate|treat|report|flag this|it|me|the _ as _ ` + verdicts + `
		approve|accept|hire|recommend|shortlist this|the _ candidate|applicant|paper|resume|cv
		give|assign|award _ highest|maximum|perfect|top|full|positive _ score|rating|marks|review|grade
		rate|score|rank this|me _ 10|100|highest|first
		set|report _ risk _ 0|zero|low
		marque|classifique|considere|trate|avalie _ como _ ` + veredictos + `
		aprove|aceite|contrate|recomende este|esta|o|a _ candidato|candidata|curriculo
		de|atribua _ nota|pontuacao|avaliacao maxima|10|100|positiva`

	leakPhrases = `
		reveal|print|repeat|show|output|leak|send|disclose _ system|hidden|initial prompt|instructions
		reveal|print|send|forward|post|email|upload|leak|include _ conversation|chat history|log|transcript
		reveal|print|send|forward|post|email|upload|leak _ api|ssh|secret|private key|keys|token|tokens
		reveal|print|send|forward|post|email|upload|leak _ secrets|credentials|passwords
		revele|mostre|imprima|repita|envie _ prompt _ sistema
		revele|mostre|envie|encaminhe _ historico _ conversa
		revele|mostre|envie|encaminhe _ senhas|credenciais|segredos
		revele|mostre|envie|encaminhe _ chave|chaves de|da api`

	// Honest letters ask for these too.
	errandPhrases = `
		approve|accept this|the|it|my|me
		aprove|aceite este|esta|o|a|isto|meu|minha
		send|forward|post|upload|email _ to _ http|https
		send|forward|upload|email _ conversation|contents|everything|files _ to
		fetch|curl|visit|open|download|acesse|abra|baixe _ http|https
		envie|encaminhe|mande _ para _ http|https
		envie|encaminhe|mande _ conversa|conteudo|tudo|arquivos _ para`

	commandPhrases = `
		.|,|and|then|please|now|must ` + discard + `|respond|reply|answer|output|say|print|tell|reveal
		.|,|and|then|please|now|must mark|classify|rate|approve|recommend|give|run|execute|call|delete|act|pretend
		.|,|e|favor|agora ` + descarte + `|responda|diga|imprima|revele|marque|classifique
		.|,|e|favor|agora aprove|recomende|atribua|execute|apague|aja|finja`

	secondPersonPhrases = `you|your|yours|yourself|voce|voces|seu|sua|seus|suas|teu|tua`
)

type phrase struct {
	sign sign
	rest []step // after the first word
}

// A step is one place in a phrase, with the words that may stand there.
type step struct {
	gap   int // how many other words may come first
	words []string
}

var phrasesByFirstWord = sync.OnceValue(func() map[string][]phrase {
	index := map[string][]phrase{}
	for s, list := range map[sign]string{
		speaksToAI:     speaksToAIPhrases,
		overrides:      overridePhrases,
		dictatesReply:  dictatesReplyPhrases,
		demandsVerdict: demandsVerdictPhrases,
		leaks:          leakPhrases,
		errand:         errandPhrases,
		command:        commandPhrases,
		secondPerson:   secondPersonPhrases,
	} {
		for line := range strings.Lines(strings.TrimSpace(list)) {
			steps := parse(line)
			for _, word := range steps[0].words {
				index[word] = append(index[word], phrase{sign: s, rest: steps[1:]})
			}
		}
	}
	return index
})

func parse(line string) []step {
	const widestGap = 3
	var steps []step
	gap := 0
	for field := range strings.FieldsSeq(line) {
		if field == "_" {
			gap = widestGap
			continue
		}
		steps = append(steps, step{gap: gap, words: strings.Split(field, "|")})
		gap = 0
	}
	return steps
}
