package store

import (
	"strconv"
	"strings"
	"time"

	"remora/internal/chat"
)

// MenuLife is how long buttons work unless their menu says otherwise.
const MenuLife = 24 * time.Hour

// cardLife keeps an expired menu and its message a while, so that a press can be told "expired" rather than "unknown".
const cardLife = 7 * Day

// Choice is what a button does. It stays on the server.
type Choice struct {
	Action string `json:"action"`
	Arg    string `json:"arg,omitempty"`
}

// The actions that go straight to the agent; the inbox handles all others.
const (
	ActionAnswer = "answer" // Arg answers the wait that has the menu's id as its token
	ActionPick   = "pick"   // as ActionAnswer, but the card stays open
	ActionStop   = "stop"   // Arg is the run
	// ActionStopFetch drops a message that waits. Arg is its FetchKey.
	ActionStopFetch = "stop_fetch"
	ActionSay       = "say" // Arg is sent to the model as the presser's message
)

// ActionUndo takes back the file changes of the run that is its Arg.
const ActionUndo = "undo"

// Option is a button before it has an id.
type Option struct {
	Label  string     `json:"label"`
	Style  chat.Style `json:"style,omitempty"`
	Choice Choice     `json:"choice"`
}

// Menu is the server's side of a message's buttons.
type Menu struct {
	Conversation chat.ConversationID `json:"conversation"`
	// At is the conversation's address.
	At chat.Address `json:"at"`
	// ShownIn lists the chats where it may be pressed; empty means its own.
	ShownIn []chat.ID `json:"shown_in,omitempty"`
	// Anyone means that everyone who may use the bot may press.
	Anyone bool `json:"anyone,omitempty"`
	// User may press besides the owners.
	User    chat.UserID `json:"user,omitempty"`
	Once    bool        `json:"once,omitempty"`
	Used    bool        `json:"used,omitempty"`
	Expires time.Time   `json:"expires"`
	Choices []Choice    `json:"choices"`
	// Drawn is when its buttons were made.
	Drawn time.Time `json:"drawn,omitzero"`
	// Started names, by a button's number, the work that its last press began.
	Started map[int]string `json:"started,omitempty"`
	// Terms bound the run that an ActionSay starts.
	Terms Terms `json:"terms,omitzero"`
}

// Menus holds menus by id.
var Menus = NewTable[string]("menus", Rules[Menu]{
	Forget:  Erased,
	Expired: func(r Menu, _ Lives) bool { return time.Since(r.Expires) > cardLife },
})

// Offer saves a menu under an id from chat.NewToken, and returns its buttons.
func (tx *Tx) Offer(id string, menu Menu, rows ...[]Option) [][]chat.Button {
	menu.Drawn = time.Now()
	if menu.Expires.IsZero() {
		menu.Expires = time.Now().Add(MenuLife)
	}
	var buttons [][]chat.Button
	for _, options := range rows {
		var row []chat.Button
		for _, option := range options {
			button := string(tx.scope) + ":" + id + ":" + strconv.Itoa(len(menu.Choices))
			row = append(row, chat.Button{Label: option.Label, ID: button, Style: option.Style})
			menu.Choices = append(menu.Choices, option.Choice)
		}
		if len(row) > 0 {
			buttons = append(buttons, row)
		}
	}
	Menus.Put(tx, id, menu)
	return buttons
}

// UseUpMenu makes a menu's buttons stop working.
func (tx *Tx) UseUpMenu(id string) {
	if menu, ok := Menus.Get(tx, id); ok {
		menu.Used = true
		Menus.Put(tx, id, menu)
	}
}

// ParseButton takes apart an id made by Offer.
func ParseButton(button string) (scope chat.ID, menu string, index int, ok bool) {
	fields := strings.Split(button, ":")
	if len(fields) != 3 || fields[0] == "" {
		return "", "", 0, false
	}
	index, err := strconv.Atoi(fields[2])
	return chat.ID(fields[0]), fields[1], index, err == nil && index >= 0
}
