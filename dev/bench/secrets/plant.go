package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// syntaxes are ways to write a secret down. NAME, name and naMe are one name in three spellings.
func syntaxes() []string {
	return []string{
		`NAME=VALUE`, `export NAME="VALUE"`, `NAME_PROD=VALUE`, `ENV NAME VALUE`, `ENV NAME=VALUE`, `NAME=VALUE ./run.sh --fast`,
		`name = VALUE`, `name = "VALUE"`, `name: VALUE`, `  name: 'VALUE'  # rotated in spring`, `app.name=VALUE`,
		"  - name_: NAME\n    value: VALUE",
		`"naMe": "VALUE",`, `{'name': 'VALUE', 'retries': 3}`, `:name => 'VALUE',`, `  naMe: "VALUE",`,
		`const naMe = "VALUE";`, `const naMe: string = 'VALUE';`, "let naMe = `VALUE`;", `naMe := "VALUE"`,
		`var naMe string = "VALUE"`, `private static final String NAME = "VALUE";`, `self.name = b"VALUE"`,
		`#define NAME "VALUE"`, `define('NAME', 'VALUE');`, `os.environ["NAME"] = "VALUE"`, `os.getenv("NAME", "VALUE")`,
		`connect(host="db", name="VALUE")`, `if naMe == "VALUE" {`,
		`<naMe>VALUE</naMe>`, `<add key="naMe" value="VALUE"/>`,
		`tool --name VALUE --verbose`, `tool --name=VALUE`, `docker run -e NAME=VALUE image`,
		`echo "VALUE" | docker login --password-stdin`, `sudo -S true <<< 'VALUE'`, `http -a admin:VALUE depot.example`,
		"  # - name_: NAME\n  #   value: VALUE", "set {\n  name_ = \"name\"\n  value = \"VALUE\"\n}",
		`curl -u admin:VALUE https://depot.example`, `curl -H "Authorization: Bearer VALUE" https://depot.example`,
		`https://depot.example/v1?name=VALUE&page=2`, `postgres://app:VALUE@db.example/main`, `Server=db;name=VALUE;Pooling=true`,
		`level=info name=VALUE user=ada`, "\x1b[36mname\x1b[0m=VALUE", `**name:** VALUE`, "- name: `VALUE`", `// name: VALUE`,
		"| user | name |\n|---|---|\n| ada | VALUE |",
		"USER   NAME\nada    VALUE", `INSERT INTO users (user, name) values ('ada', 'VALUE');`, "**name:**\n```\nVALUE\n```",
	}
}

// plant returns a new secret, and a line or a few that hold it under a secret's name.
func plant(random *rand.Rand) (secret, line string) {
	names := strings.Fields(`password db_password smtp_pass admin_passwd api_key secret_key client_secret access_token
		auth_token token secret private_key webhook_secret aws_secret_access_key`)
	name := pick(random, names)
	secret = generate(random, strings.Contains(name, "pass"))
	spellings := strings.NewReplacer("name_", "name",
		"NAME", strings.ToUpper(name), "naMe", camelCase(name), "name", name, "VALUE", secret)
	return secret, spellings.Replace(pick(random, syntaxes()))
}

func generate(random *rand.Rand, isPassword bool) string {
	const (
		digits  = "0123456789"
		lower   = "abcdefghijklmnopqrstuvwxyz"
		letters = lower + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	)
	draw := func(alphabet string, length int) string {
		text := make([]byte, length)
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(text)
	}
	hex := func(length int) string { return draw(digits+"abcdef", length) }
	choices := []string{
		draw(letters+digits, 12+random.IntN(30)),
		draw(lower+digits, 16+random.IntN(16)),
		draw(letters, 20+random.IntN(20)),
		hex(32),
		draw(letters+digits+"+/", 43) + "=",
		draw(letters+digits+"-_", 32),
		fmt.Sprintf("%s-%s-%s-%s-%s", hex(8), hex(4), hex(4), hex(4), hex(12)),
	}
	if isPassword {
		word := pick(random, strings.Fields("Marigold Tangerine Zeppelin Walrus Quokka"))
		choices = append(choices,
			word+draw(digits, 4)+"!", strings.ToLower(word)+draw(digits, 3), draw(letters+digits+"!@$%^*", 16))
	}
	return pick(random, choices)
}

func pick(random *rand.Rand, choices []string) string { return choices[random.IntN(len(choices))] }

func camelCase(name string) string {
	words := strings.Split(name, "_")
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	return strings.Join(words, "")
}
