package cli

import "errors"

type renderCmd struct{}

func (c *renderCmd) Run() error { return errors.ErrUnsupported }
