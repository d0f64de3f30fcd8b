package search

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
)

func library() []Entry {
	return []Entry{
		{Name: "list_books", Method: "GET", Path: "/v1/books", Summary: "List books"},
		{Name: "create_book", Method: "POST", Path: "/v1/books", Summary: "Create a book"},
		{Name: "delete_books", Method: "DELETE", Path: "/v1/books", Summary: "Delete books"},
		{Name: "get_book_old", Method: "GET", Path: "/v0/books/{id}", Summary: "Get a book", Deprecated: true},
		{Name: "get_book", Method: "GET", Path: "/v1/books/{id}", Summary: "Get a book"},
		{Name: "update_book", Method: "PATCH", Path: "/v1/books/{id}", Summary: "Update a book", Arguments: []string{"isbn"}},
		{Name: "delete_book", Method: "DELETE", Path: "/v1/books/{id}", Summary: "Delete a book"},
		{Name: "list_book_comments", Method: "GET", Path: "/v1/books/{id}/comments", Summary: "List a book's comments"},
		{Name: "create_book_comment", Method: "POST", Path: "/v1/books/{id}/comments", Summary: "Create a comment"},
		{Name: "lend", Method: "POST", Path: "/v1/loans", Keywords: []string{"get a book to take home", "borrow"}},
		{Name: "list_reading_room_seats", Method: "GET", Path: "/v1/readingroomseats"},
		{Name: "list_organizations", Method: "GET", Path: "/v1/organizations"},
		{Name: "list_posts", Method: "GET", Path: "/v1/posts"},
		{Name: "post_posts", Method: "POST", Path: "/v1/posts"},
		{Name: "post_webhooks", Method: "POST", Path: "/v1/webhooks"},
		{Name: "getbook", Method: "GET", Path: "/bücher", Summary: "Bücher auflisten"},
	}
}

func TestBestHit(t *testing.T) {
	entries := library()
	index := NewIndex(entries)
	for _, tt := range []struct{ name, query, want string }{
		{"plural lists", "show me the books", "list_books"},
		{"singular reads, and not the deprecated route", "show me a book", "get_book"},
		{"question reads", "how many books do we have?", "list_books"},
		{"how-to question keeps its verb", "How do I get rid of a book?", "delete_book"},
		{"plural deletes in bulk", "remove all books", "delete_books"},
		{"verb picks the method", "rename a book", "update_book"},
		{"object picks the route", "add a note to a book", "create_book_comment"},
		{"argument", "isbn", "update_book"},
		{"keyword", "borrow a book", "lend"},
		{"keyword phrase", "get a book to take home", "lend"},
		{"abbreviation", "orgs", "list_organizations"},
		{"acronym", "list rrs", "list_reading_room_seats"},
		{"compound in the path", "seats", "list_reading_room_seats"},
		{"compound in the query", "readingroom", "list_reading_room_seats"},
		{"word written apart", "new web hook", "post_webhooks"},
		{"typos", "delte a bookk", "delete_book"},
		{"verb that is a resource", "write a post", "post_posts"},
		{"other alphabets", "BÜCHER", "getbook"},
		{"exact name", "get_book_old", "get_book_old"},
		{"name in another style", " `getBookOld` ", "get_book_old"},
		{"name that differs by a separator", "getbook", "getbook"},
		{"route with other placeholders", "get /v0/books/{book}/", "get_book_old"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			found := index.Search(tt.query, 1, nil)
			if len(found) != 1 {
				t.Fatalf("%q: found %v", tt.query, found)
			}
			if got := entries[found[0]].Name; got != tt.want {
				t.Errorf("%q: got %s; want %s", tt.query, got, tt.want)
			}
		})
	}
}

func TestOtherScripts(t *testing.T) {
	for _, tt := range []struct{ name, wanted, other, query string }{
		{"Japanese, with a particle moved", "花壇一覧の取得", "道具の貸出状況", "花壇の一覧"},
		{"Japanese, in half-width kana", "ユーザーを削除する", "グループを削除する", "ﾕｰｻﾞｰ削除"},
		{"Chinese, in another order", "查询订单列表", "查询用户列表", "列出所有订单"},
		{"Chinese, by one character", "添加一本书", "添加一个人", "书"},
		{"Chinese beside Latin letters", "获取SSH密钥", "获取GPG密钥", "ssh的密钥"},
		{"Korean, with other particles", "주문을 취소합니다", "회원을 등록합니다", "주문취소"},
		{"Thai", "ดึงรายการคำสั่งซื้อ", "ดึงรายการสินค้า", "ดูคำสั่งซื้อทั้งหมด"},
		{"Arabic, without the article", "عرض الطلبات", "عرض المستخدمين", "طلبات"},
		{"Hindi", "किताबें दिखाएँ", "कुत्ते दिखाएँ", "किताब"},
		{"Russian, in another case", "Список пользователей", "Список заказов", "ПОЛЬЗОВАТЕЛЬ"},
		{"French, without accents", "Lister les élèves", "Lister les salles", "eleve"},
		{"German, with a separate accent", "Bücher auflisten", "Hefte auflisten", "Bu\u0308cher"},
	} {
		index := NewIndex([]Entry{
			{Name: "op1", Method: "GET", Path: "/x", Summary: tt.other},
			{Name: "op2", Method: "GET", Path: "/y", Summary: tt.wanted},
		})
		if found := index.Search(tt.query, 1, nil); !slices.Equal(found, []int{1}) {
			t.Errorf("%s: %q found %v; want %q", tt.name, tt.query, found, tt.wanted)
		}
	}
}

func TestNothingFound(t *testing.T) {
	for _, query := range []string{"", " ?! ", "of the", "zebra", "\xff", strings.Repeat("z", 1<<22), strings.Repeat("zebra ", mostQueryWords) + "book"} {
		if found := NewIndex(library()).Search(query, 5, nil); len(found) > 0 {
			t.Errorf("%.20q: found %v", query, found)
		}
	}
	if found := NewIndex(nil).Search("book", 5, nil); len(found) > 0 {
		t.Errorf("an empty index found %v", found)
	}
}

func TestAnyQueryOnAnyEntries(t *testing.T) {
	pieces := strings.Fields("get list lists post posts a the my who what is in how to up off new s ies book books bookk é 語 一覧 книги ก่ \u0301 \xff v1 { } {id} / _ GET")
	random := rand.New(rand.NewPCG(3, 4))
	text := func() (joined string) {
		for range random.IntN(6) {
			joined += pieces[random.IntN(len(pieces))] + []string{" ", " ", "/", ""}[random.IntN(4)]
		}
		return joined
	}
	odd := func(i int) bool { return i%2 == 1 }
	for range 100 {
		entries := library()
		for range 10 {
			entries = append(entries, Entry{Name: text(), Method: text(), Path: text(), Summary: text(), Description: text(), Keywords: []string{text()}})
		}
		index, again := NewIndex(entries), NewIndex(entries)
		for range 20 {
			query, limit := text(), random.IntN(8)
			if limit%3 == 0 {
				query = entries[random.IntN(len(entries))].Name
			}
			found := index.Search(query, limit, odd)
			distinct := slices.Compact(slices.Sorted(slices.Values(found)))
			if len(found) > limit || len(distinct) != len(found) || slices.ContainsFunc(found, func(i int) bool { return !odd(i) }) {
				t.Fatalf("%q, limit %d, odd entries only: found %v", query, limit, found)
			}
			if second := again.Search(query, limit, odd); !slices.Equal(found, second) {
				t.Fatalf("%q: found %v, then %v", query, found, second)
			}
		}
	}
}

func TestConcurrentSearchesAgree(t *testing.T) {
	index := NewIndex(library())
	const query = "remove readingroom notes from a bookk"
	want := index.Search(query, 5, nil)
	var searches sync.WaitGroup
	for range 8 {
		searches.Go(func() {
			if got := index.Search(query, 5, nil); len(got) == 0 || !slices.Equal(got, want) {
				t.Errorf("got %v; want %v", got, want)
			}
		})
	}
	searches.Wait()
}

func TestLexiconIsWellFormed(t *testing.T) {
	seen := map[string]bool{}
	for _, r := range rulesOf(verbsFile) {
		digits, list := r.left, r.right
		if len(strings.Fields(digits)) != int(probes) {
			t.Errorf("%q needs a digit for each action", digits)
		}
		for _, verb := range phrases(list) {
			if seen[verb] {
				t.Errorf("the verb %q is listed twice", verb)
			}
			seen[verb] = true
		}
	}
	for _, r := range rulesOf(synonymsFile) {
		left, right := r.left, r.right
		for _, phrase := range phrases(left) {
			if len(strings.Fields(phrase)) > longestPhrase || strings.Contains(right, ":") {
				t.Errorf("the rule for %q can never apply", phrase)
			}
		}
	}
}
