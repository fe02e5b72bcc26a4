// Command bot is Remora as a single process; it is built as "remora".
package main

import (
	"os"

	"remora/app"
)

func main() { os.Exit(app.Main(os.Args[1:], app.Options{})) }
