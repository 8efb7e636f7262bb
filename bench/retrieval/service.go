package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"

	"github.com/bide/bide"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

type service struct{ url, token string }

// load uploads each text as a file named by its id, and waits until all are searchable.
func (s service) load(ctx context.Context, name string, texts map[string]string) (collection string, err error) {
	if collection, err = s.collection(ctx, name); err != nil {
		return "", err
	}
	for id, text := range texts {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		file, _ := form.CreateFormFile("file", id+".txt") // a buffer takes every write
		_, _ = io.WriteString(file, text)
		_ = errors.Join(form.WriteField("collection_id", collection), form.Close())
		if err := s.send(ctx, http.MethodPost, "/documents/", form.FormDataContentType(), &body, nil); err != nil {
			return collection, err
		}
	}
	_, err = bide.Poll(ctx, bide.Func(func(ctx context.Context) (left int, done bool, err error) {
		var docs []document.Document
		if err := s.call(ctx, http.MethodGet, "/documents/?collection_id="+collection, nil, &docs); err != nil {
			return 0, false, err
		}
		for _, d := range docs {
			if d.Status == document.Failed || len(d.Warnings) > 0 {
				return 0, false, bide.Permanent(fmt.Errorf("%s: %s%s", d.Filename, d.ErrorMessage, d.Warnings))
			} else if d.Status != document.Processed {
				left++
			}
		}
		return left, left == 0, nil
	}), bide.Policy{})
	return collection, err
}

func (s service) collection(ctx context.Context, name string) (id string, err error) {
	var all []document.Collection
	if err := s.call(ctx, http.MethodGet, "/collections/", nil, &all); err != nil {
		return "", err
	}
	if i := slices.IndexFunc(all, func(c document.Collection) bool { return c.Name == name }); i >= 0 {
		return all[i].ID, nil
	}
	var made document.Collection
	err = s.call(ctx, http.MethodPost, "/collections/", map[string]string{"name": name}, &made)
	return made.ID, err
}

func (s service) drop(collection string) {
	if err := s.call(context.Background(), http.MethodDelete, "/collections/"+collection, nil, nil); err != nil {
		log.Print(err)
	}
}

// search returns the ids of texts, in the order of each one's best passage.
func (s service) search(ctx context.Context, collection, text string, alpha *float64) (ids []string, weak bool, err error) {
	config := map[string]any{"top_k": 40}
	if alpha != nil {
		config["alpha"] = *alpha
	}
	var result struct {
		Chunks []document.Passage
		Weak   bool
	}
	err = s.call(ctx, http.MethodPost, "/search/",
		map[string]any{"query_text": text, "collection_id": collection, "config": config}, &result)
	for _, p := range result.Chunks {
		if id := strings.TrimSuffix(p.Metadata.Filename, ".txt"); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, result.Weak, err
}

func (s service) call(ctx context.Context, method, path string, in, out any) error {
	if in == nil {
		return s.send(ctx, method, path, "", nil, out)
	}
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	return s.send(ctx, method, path, "application/json", bytes.NewReader(body), out)
}

func (s service) send(ctx context.Context, method, path, contentType string, body io.Reader, out any) error {
	req, err := http.NewRequestWithContext(ctx, method, s.url+path, body)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", contentType)
	req.Header.Set("Authorization", "Bearer "+s.token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	switch {
	case err != nil:
		return err
	case resp.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: %s: %s", method, path, resp.Status, reply)
	case out == nil:
		return nil
	}
	return json.Unmarshal(reply, out)
}
