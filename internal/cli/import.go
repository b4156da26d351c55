package cli

import "errors"

type importCmd struct{}

func (c *importCmd) Run() error { return errors.ErrUnsupported }
