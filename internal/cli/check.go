package cli

import "errors"

type checkCmd struct{}

func (c *checkCmd) Run() error { return errors.ErrUnsupported }
