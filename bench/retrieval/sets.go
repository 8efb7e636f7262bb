package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

type set struct {
	name     string
	texts    map[string]string // by id
	articles map[string]int    // the number of the one that each text is from; nil if texts stand alone
	queries  []query
}

type query struct {
	text     string
	relevant []string
}

func readSets(folder string) ([]set, error) {
	cranfield, err := readBEIR(filepath.Join(folder, "cranfield"))
	if err != nil {
		return nil, err
	}
	sets := []set{cranfield}
	paths, _ := filepath.Glob(filepath.Join(folder, "xquad.*.json"))
	for _, path := range paths {
		xquad, err := readSQuAD(path)
		if err != nil {
			return nil, err
		}
		sets = append(sets, xquad)
	}
	return sets, nil
}

type entry struct {
	ID   string `json:"_id"`
	Text string `json:"text"`
}

func readBEIR(folder string) (set, error) {
	corpus, err1 := readLines(filepath.Join(folder, "corpus.jsonl"))
	queries, err2 := readLines(filepath.Join(folder, "queries.jsonl"))
	judgments, err3 := os.ReadFile(filepath.Join(folder, "qrels.tsv"))
	if err := errors.Join(err1, err2, err3); err != nil {
		return set{}, err
	}
	relevant := map[string][]string{}
	for line := range strings.Lines(string(judgments)) {
		if f := strings.Fields(line); len(f) == 3 && f[2] != "0" {
			relevant[f[0]] = append(relevant[f[0]], f[1])
		}
	}
	s := set{name: filepath.Base(folder), texts: map[string]string{}}
	for _, e := range corpus {
		if strings.TrimSpace(e.Text) != "" { // an empty one may still be relevant, and then counts as missed
			s.texts[e.ID] = e.Text
		}
	}
	for _, q := range queries {
		if len(relevant[q.ID]) > 0 {
			s.queries = append(s.queries, query{q.Text, relevant[q.ID]})
		}
	}
	return s, nil
}

func readLines(path string) ([]entry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var entries []entry
	for lines := json.NewDecoder(file); lines.More(); {
		var e entry
		if err := lines.Decode(&e); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func readSQuAD(path string) (set, error) {
	var file struct {
		Data []struct {
			Paragraphs []struct {
				Context string
				QAs     []struct{ Question string }
			}
		}
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return set{}, err
	}
	if err := json.Unmarshal(content, &file); err != nil {
		return set{}, fmt.Errorf("%s: %w", path, err)
	}
	s := set{name: strings.TrimSuffix(filepath.Base(path), ".json"), texts: map[string]string{}}
	s.articles = map[string]int{}
	for number, article := range file.Data {
		for _, p := range article.Paragraphs {
			id := fmt.Sprint(len(s.texts))
			s.texts[id], s.articles[id] = p.Context, number
			for _, qa := range p.QAs {
				s.queries = append(s.queries, query{qa.Question, []string{id}})
			}
		}
	}
	return s, nil
}
