package inbox

// Intake is the Inbox, for code that does not yet return its Handlers.
type Intake = Inbox

// AddCommand adds a chat command.
func (in *Inbox) AddCommand(c Command) { in.Add(Handlers{Commands: []Command{c}}) }

// AddAction adds the handler of an action.
func (in *Inbox) AddAction(action string, handle Handler) { in.router.actions[action] = handle }

// AddShortcut adds a shortcut.
func (in *Inbox) AddShortcut(s Shortcut) { in.Add(Handlers{Shortcuts: []Shortcut{s}}) }
