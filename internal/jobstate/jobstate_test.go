package jobstate_test

import (
	"cmp"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bide/bide/internal/jobstate"
	"github.com/bide/bide/internal/testkit"
)

func readJSON[T any](t testing.TB, path string) (value T) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

type sharedCase struct {
	Name               string
	Status             int
	Body               json.RawMessage
	Text               string
	First, SawAccepted bool
	Outcome            jobstate.Outcome
	Field              string
	Progress           float64
}

func sharedCases(t testing.TB) []sharedCase {
	return readJSON[[]sharedCase](t, filepath.Join(testkit.Root(), "testdata", "jobs.json"))
}

func TestSharedCases(t *testing.T) {
	for _, c := range sharedCases(t) {
		for _, prefix := range []string{"", "\uFEFF"} {
			got := jobstate.Judge(jobstate.Reply{
				Status: cmp.Or(c.Status, http.StatusOK), Body: []byte(prefix + string(c.Body) + c.Text),
				First: c.First, SawAccepted: c.SawAccepted,
			})
			if got.Outcome != c.Outcome || c.Field != "" && got.Field != c.Field || got.Progress != cmp.Or(c.Progress, -1) {
				t.Errorf("%s: got %+v, want %s by %q", c.Name, got, c.Outcome, c.Field)
			}
		}
	}
}

func TestAFailedItemIsFoundAtTheEndOfALongBatch(t *testing.T) {
	body := `{"status": "completed", "items": [` + strings.Repeat(`{"status": "done"},`, 9_999) + `{"status": "failed"}]}`
	got := jobstate.Judge(jobstate.Reply{Status: http.StatusOK, Body: []byte(body)})
	if got.Outcome != jobstate.Unknown || got.Field != ".items[9999].status" {
		t.Errorf("got %+v", got)
	}
}

func TestReasonNamesWhatDecided(t *testing.T) {
	for body, want := range map[string]string{
		`{"data": {"status": "failed"}}`: `.data.status is "failed"`,
		`{"done": true}`:                 `.done is true`,
		`{"status": 3}`:                  `.status is 3`,
		`{"status": "a\u001b[2Jb"}`:      `.status is "a\x1b[2Jb"`,
		`RUNNING`:                        `the reply is "RUNNING"`,
		`{}`:                             `the reply names no state`,
	} {
		if got := jobstate.Judge(jobstate.Reply{Status: http.StatusOK, Body: []byte(body)}).Reason(); got != want {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}

type reply struct {
	Status int
	Body   json.RawMessage
}

// wait returns how a wait that gets these replies ends, and whether that is before the last.
func wait(replies ...reply) (outcome jobstate.Outcome, early bool) {
	sawAccepted := false
	for i, r := range replies {
		if r.Status == http.StatusUnprocessableEntity {
			return jobstate.Failed, false
		}
		outcome = jobstate.Judge(jobstate.Reply{Status: r.Status, Body: r.Body, First: i == 0, SawAccepted: sawAccepted}).Outcome
		if outcome != jobstate.Running {
			return outcome, i < len(replies)-1
		}
		sawAccepted = sawAccepted || r.Status == http.StatusAccepted
	}
	return jobstate.Running, false
}

// TestPublicAPIs waits on each API from every state that it starts in to every ending.
func TestPublicAPIs(t *testing.T) {
	type api struct {
		Name              string
		Running           []reply
		Succeeded, Failed reply
		OtherFailures     []reply `json:"other_failures"`
	}
	apis := readJSON[[]api](t, testkit.PublicData(t, "job-apis.json"))
	var refusing []string
	for _, a := range apis {
		refused := false
		for i, ending := range append([]reply{a.Succeeded, a.Failed}, a.OtherFailures...) {
			want := jobstate.Failed
			if i == 0 {
				want = jobstate.Succeeded
			}
			for start := range len(a.Running) + 1 {
				got, early := wait(append(a.Running[start:len(a.Running):len(a.Running)], ending)...)
				if got == jobstate.Unknown {
					refused = true
				} else if got != want || early {
					t.Errorf("%s, from reply %d to ending %d: %s (too soon: %v)", a.Name, start, i, got, early)
				}
			}
		}
		if refused {
			refusing = append(refusing, a.Name)
		}
	}
	right := len(apis) - len(refusing)
	t.Logf("%d of %d are never refused; the others: %v", right, len(apis), refusing)
	if right < 44 {
		t.Error("want at least 44")
	}
}

func FuzzJudge(f *testing.F) {
	for _, c := range sharedCases(f)[:3] {
		f.Add([]byte(c.Body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		v := jobstate.Judge(jobstate.Reply{Status: http.StatusAccepted, Body: body})
		if v.Outcome == jobstate.Unknown || v.Progress > 1 || v.Outcome != jobstate.Running && v.Field == "" {
			t.Errorf("a 202 gave %+v", v)
		}
	})
}
