package extract

import (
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
