package cli

import (
	"io"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

// completionLine holds the words so far when a shell runs netpol to complete them.
const completionLine = "COMP_LINE"

// completionScripts have the shell ask netpol itself, so they never go stale. The shell
// completes file names where netpol offers nothing.
var completionScripts = map[string]string{
	"bash": "complete -o default -C netpol netpol\n",
	"zsh": `(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
autoload -Uz bashcompinit && bashcompinit
complete -o default -C netpol netpol
`,
	"fish": `function __netpol_complete
    set -lx COMP_LINE (commandline -cp)
    netpol
end
complete -c netpol -a '(__netpol_complete)'
complete -c netpol -n __fish_use_subcommand -f
`,
}

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCmd) Help() string {
	return `Examples:

	source <(netpol completion bash)    # in ~/.bashrc
	source <(netpol completion zsh)     # in ~/.zshrc
	netpol completion fish > ~/.config/fish/completions/netpol.fish`
}

func (c *completionCmd) Run(env *Env) error {
	_, err := io.WriteString(env.Stdout, completionScripts[c.Shell])
	return err
}

// complete prints the words that may come next, and returns the exit code.
func complete(parser *kong.Kong) int {
	code := 0
	kongplete.Complete(parser, kongplete.WithExitFunc(func(c int) { code = max(code, c) }))
	return code
}
