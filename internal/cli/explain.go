package cli

import "errors"

type explainCmd struct{}

func (c *explainCmd) Run() error { return errors.ErrUnsupported }
