package cli

import "errors"

type graphCmd struct{}

func (c *graphCmd) Run() error { return errors.ErrUnsupported }
