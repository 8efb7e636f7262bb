package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/testenv"
)

func TestServeStopsForAModelThatCannotRun(t *testing.T) {
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/example/mpnet/resolve/main/config.json" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, `{"model_type": "mpnet"}`)
	}))
	t.Cleanup(hub.Close)
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "")

	for model, want := range map[string]string{
		"example/mpnet":    "--embed-url",
		"example/mistyped": "404",
		"./absent":         "neither a folder nor a name",
	} {
		run(t, 2, want, "serve", "--addr", "127.0.0.1:0", "--data", t.TempDir(), "--model", model)
	}

	// The default is missing from this hub too, but nobody asked for it.
	s := testenv.Serve(t, "--model", "sentence-transformers/all-MiniLM-L6-v2")
	id := s.Upload(testenv.Text(0, 1))
	s.Wait(id)
	findOnce(t, s.Client, testenv.Marker(0, 0), id)
}

func TestQuestionsInOtherLanguagesFindEnglishNotes(t *testing.T) {
	if os.Getenv("BIDE_TEST_LARGE_MODELS") == "" {
		t.Skip("needs a model of 470 MB, which BIDE_TEST_LARGE_MODELS=1 downloads")
	}
	t.Parallel()
	const model = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
	_, err := embed.Load(t.Context(), embed.Options{Model: model}) // the server would not wait for a slow download
	testenv.Check(t, err)

	notes := map[string]struct {
		text      string
		questions []string
	}{
		"travel.md": {"On business trips, a hotel room may cost up to 150 euros a night. Keep the receipt.", []string{
			"Wie viel darf eine Übernachtung kosten?", "¿Cuánto puedo gastar en alojamiento?", //nolint:misspell // Spanish
			"Сколько можно потратить на гостиницу?", "出差住宿最多可以花多少钱？"}},
		"leave.md": {"Everyone has 28 days of paid holiday a year. Ask your manager two weeks ahead.", []string{
			"Wie viele Urlaubstage habe ich?", "¿Cuántos días de vacaciones tengo?",
			"Сколько у меня дней отпуска?", "我每年有多少天假期？"}},
		"login.md": {"If you forget your password, the help desk can reset it and unlock your account.", []string{
			"Ich habe mein Kennwort vergessen, was nun?", "¿Qué hago si olvido mi contraseña?",
			"Что делать, если я забыл пароль?", "忘记密码了怎么办？"}},
		"fire.md": {"When the fire alarm sounds, leave by the stairs and gather in the car park.", []string{
			"Wohin gehe ich, wenn es brennt?", "¿Adónde voy si hay un incendio?",
			"Куда идти при пожаре?", "发生火灾时应该去哪里？"}},
	}
	dir := t.TempDir()
	for name, note := range notes {
		testenv.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(note.text), 0o600))
	}
	s := testenv.Serve(t, "--model", model)
	run(t, 0, "4 done", "upload", dir, "--server", s.URL)
	for name, note := range notes {
		for _, question := range note.questions {
			run(t, 0, name, "search", question, "--top-k", "1", "--server", s.URL)
		}
	}
}
