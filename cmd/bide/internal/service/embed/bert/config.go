package bert

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/bide/bide/cmd/bide/internal/service/embed/kernel"
)

// A Config is the shape of a model.
type Config struct {
	Hidden       int     `json:"hidden_size"`
	Intermediate int     `json:"intermediate_size"`
	Heads        int     `json:"num_attention_heads"`
	Layers       int     `json:"num_hidden_layers"`
	Positions    int     `json:"max_position_embeddings"`
	Vocabulary   int     `json:"vocab_size"`
	TokenTypes   int     `json:"type_vocab_size"`
	Epsilon      float32 `json:"layer_norm_eps"`
}

// ParseConfig reads a config.json file. For a model that this package cannot run, the error wraps
// [errors.ErrUnsupported].
func ParseConfig(data []byte) (Config, error) {
	file := struct {
		Config
		Type       string `json:"model_type"`
		Activation string `json:"hidden_act"`
		Position   string `json:"position_embedding_type"`
	}{Config: Config{TokenTypes: 2, Epsilon: 1e-12}, Activation: "gelu", Position: "absolute"}
	if err := json.Unmarshal(data, &file); err != nil {
		return Config{}, err
	}
	c := file.Config
	var reason string
	switch {
	case file.Type != "bert":
		reason = fmt.Sprintf(`model_type is %q, not "bert"`, file.Type)
	case file.Activation != "gelu":
		reason = fmt.Sprintf(`hidden_act is %q, not "gelu"`, file.Activation)
	case file.Position != "absolute":
		reason = fmt.Sprintf(`position_embedding_type is %q, not "absolute"`, file.Position)
	case min(c.Hidden, c.Intermediate, c.Heads, c.Layers, c.Positions, c.Vocabulary, c.TokenTypes) <= 0:
		return Config{}, errors.New("one of the model's sizes is missing")
	case c.Hidden%c.Heads != 0 || c.Hidden/c.Heads%kernel.Align != 0 || c.Intermediate%kernel.Align != 0:
		reason = fmt.Sprintf("its head size and intermediate_size are not both multiples of %d", kernel.Align)
	default:
		return c, nil
	}
	return Config{}, fmt.Errorf("%s: %w", reason, errors.ErrUnsupported)
}
