package cli

import "errors"

type planCmd struct{}

func (c *planCmd) Run() error { return errors.ErrUnsupported }
