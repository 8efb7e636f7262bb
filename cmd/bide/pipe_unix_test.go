//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"testing"
)

func TestWatchEndsWithItsReaderThoughNothingChanges(t *testing.T) {
	defer answerWith(playing(new([]float64), "200 a"))()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	go func() {
		_, _ = bufio.NewReader(reader).ReadString('\n')
		reader.Close()
	}()
	root := newRootCommand()
	root.SetArgs([]string{"watch", "http://news.test", "--timeout", "1m"})
	root.SetOut(writer)
	root.SetErr(io.Discard)
	if code := execute(t.Context(), root); code != exitDone {
		t.Errorf("exit %d", code)
	}
}
