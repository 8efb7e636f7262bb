package extract

import (
	"slices"
	"strings"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

const email = `Received: by mail.example.com
From: =?iso-8859-1?q?Zo=EB?= <zoe@example.com>
Subject: =?utf-8?q?Caf=C3=A9_plan?=
Content-Type: multipart/mixed; boundary=outer

--outer
Content-Type: multipart/alternative; boundary=inner

--inner
Content-Type: text/plain; charset=windows-1252
Content-Transfer-Encoding: quoted-printable

It costs =805 on Tues=
day.
--inner
Content-Type: text/html

<p>See above.
--inner--
--outer
Content-Type: text/html; charset=utf-8
Content-Transfer-Encoding: base64

PHA+U2lnbmVk
PC9wPg==
--outer
Content-Type: application/pdf
Content-Disposition: attachment; filename=menu.pdf

%PDF-
--outer--
`

func TestEmailIsDecoded(t *testing.T) {
	for _, data := range []string{email, strings.ReplaceAll(email, "\n", "\r\n")} {
		result := mustRead(t, &shared, upload(t, "a.eml", data))
		wantOutline(t, result, "# Café plan", "From: Zoë <zoe@example.com>", "It costs €5 on Tuesday.", "Signed")
		if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "menu.pdf") {
			t.Errorf("warnings = %q, want one about the attachment", result.Warnings)
		}
	}
	start, _, _ := strings.Cut(email, "day.")
	_, err := judge(t, &shared, upload(t, "a.eml", start))
	wantFailure(t, err, document.Corrupt, "cut off")
}

func TestAMemoIsNotTakenForAnEmail(t *testing.T) {
	const memo = "From: Ann\nTo: All\nDate: Today\nSubject: Keys\nRoom: 12"
	wantOutline(t, mustRead(t, &shared, upload(t, "memo", memo+"\n\nLock up.")), memo, "Lock up.")
}

func TestEmailAsProgramsReallyWriteIt(t *testing.T) { checkSamples(t, mailSamples()) }

func mailSamples() []sample {
	parts := func(kind string, parts ...string) []byte {
		return []byte("Content-Type: multipart/" + kind + "; boundary=--=_b/1\n\n----=_b/1\n" +
			strings.Join(parts, "\n----=_b/1 \n") + "\n----=_b/1--")
	}
	const html = "Content-Type: text/html\n\n"
	return []sample{
		{"stub-text.eml", parts("alternative", "\nView it online.", html+"<p>Bees <b>swarm</b>"), "Bees swarm", nil},
		{"stub-html.eml", parts("alternative", "\nThe bees swarm today.", html+"Logo"), "The bees swarm today.", nil},
		{"empty-html.eml", parts("alternative", "\nBees", html), "Bees", nil},
		{"mailbox.eml", []byte("From ann Mon Jan 1\rSubject : Hives\rBees, with no blank line"),
			"# Hives ¶ Bees, with no blank line", nil},
		{"folded.eml", []byte("Subject: Caf\xe9\nContent-Type: text/plain;\ncharset=latin1; charset=latin1;;\n\n\xa35"),
			"# Café ¶ £5", nil},
		{"mislabelled.eml", []byte("Content-Type: text/plain; charset=us-ascii\nContent-Transfer-Encoding: 8-bit\n\nCafé"),
			"Café", nil},
		{"base64.eml", []byte("Content-Transfer-Encoding: BASE64\n\nQmU=ZX \nMgc3dhcm0\n\n-- \nThe list.\n"),
			"Bees swarm ¶ --\nThe list.", nil},
		{"quoted.eml", []byte("Content-Transfer-Encoding: quoted-printable\n\na=b caf=c3=a9 = 5= \n0 ="),
			"a=b café = 50 =", nil},
		{"no-parts.eml", []byte("Content-Type: multipart/mixed; boundary=b\n\nBees\n"), "Bees", nil},
		{"no-end.eml", []byte("Content-Type: multipart/mixed; boundary=b\n\n--b\n\nBees\n"), "Bees", []string{"cut off"}},
		{"forwarded.eml", parts("mixed", "\nSee below", "Content-Type: message/rfc822\n\nSubject: Hives\n\nBees"),
			"See below ¶ # Hives ¶ Bees", nil},
		{"attached.eml", parts("mixed", "Content-Type: message/rfc822\nContent-Disposition: attachment\n\nSubject: Hives\n\nBees"),
			"# Hives ¶ Bees", nil},
		{"1700000000.M1P2", []byte("Subject: Hives\nContent-Transfer-Encoding: quoted-printable\n\nCaf=C3=A9"), "# Hives ¶ Café", nil},
		{"inbox.mbox", slices.Concat([]byte("From ann Mon Jan 1\n"), parts("mixed", "\nBees\n\nFrom here on"),
			[]byte("\n\nFrom bo Tue Jan 2\nSubject: Wasps\n\nMany\n")), "Bees ¶ From here on ¶ # Wasps ¶ Many", nil},
		{"flowed.eml", []byte("Content-Type: text/plain; format=flowed; DelSp=Yes\n\n12 \n000  \nbees"), "12000 bees", nil},
		{"utf-7.eml", []byte("Content-Type: text/plain; charset=unicode-1-1-utf-7\n\nCaf+AOk-"), "Café", nil},
		{"gaps.eml", parts("mixed", "\nBees", "Content-Type: image/png\n\nx", "Content-Type: text/calendar\n\nx",
			"Content-Disposition: attachment; filename=hive plan.txt\n\nx", "Content-Type: application/pgp-signature\n\nx"),
			"Bees", []string{"pictures", `"text/calendar", "hive plan.txt".`}},
		{"only-picture.mht", parts("related", html+"<img src=a>", "Content-Type: image/png\n\nx"), "", []string{"pictures"}},
	}
}
