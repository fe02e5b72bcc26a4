package telegram

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"remora/internal/chat"
	"remora/internal/ctxio"
	"remora/locales"
	"remora/store"
)

const (
	// ownersPause lets a command that changes the owners take effect, and spaces the checks out.
	ownersPause = time.Second
	// An owner who has never opened the bot has no chat to give a menu to, and is tried again after this.
	menuRetry = time.Minute
)

// ownerMenus lists, under the empty key, those who have been given the owners' menu. Telegram cannot
// be asked, and an owner who is taken out of the settings is gone by the next start.
var ownerMenus = store.NewTable[string]("telegram-owner-menus", store.Rules[[]chat.UserID]{Forget: store.Kept})

// keepProfile sets the bot's description and its menus, and keeps the owners' menus with the owners until ctx ends.
func (r *receiver) keepProfile(ctx context.Context) {
	r.logFailure(ctx, "command menu", r.setMenu(ctx, chat.Member, nil))
	r.logFailure(ctx, "description", r.describe(ctx))
	// An owner's time is when to try again, or zero once they have their menu.
	menus := map[chat.UserID]time.Time{}
	for r.people != nil {
		r.logFailure(ctx, "owners' menu", r.updateOwners(ctx, menus))
		select {
		case <-ctx.Done():
			return
		case <-r.acted:
			ctxio.Sleep(ctx, ownersPause)
		}
	}
}

// noteActivity has the owners checked, since a private message or a press may change who they are.
func (r *receiver) noteActivity() {
	select {
	case r.acted <- struct{}{}:
	default:
	}
}

func (r *receiver) logFailure(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() == nil {
		r.client.log.Warn("Telegram's "+what+" was not set", "error", bare(err))
	}
}

func (r *receiver) updateOwners(ctx context.Context, menus map[chat.UserID]time.Time) error {
	owners, err := r.people.Owners(ctx)
	if err != nil {
		return err
	}
	var ids []chat.UserID
	for _, owner := range owners {
		if owner.ID.Platform() == platform {
			ids = append(ids, owner.ID)
		}
	}
	slices.Sort(ids)
	// They are listed first, so that no menu is given and then forgotten.
	err = r.takeBackMenus(ctx, ids)
	maps.DeleteFunc(menus, func(id chat.UserID, _ time.Time) bool { return !among(ids, id) })
	for _, id := range ids {
		if retry, known := menus[id]; known && (retry.IsZero() || time.Now().Before(retry)) {
			continue
		}
		menus[id] = time.Time{}
		if r.setMenu(ctx, chat.Owner, &models.BotCommandScopeChat{ChatID: id.Native()}) != nil {
			menus[id] = time.Now().Add(menuRetry)
		}
	}
	return err
}

func among(sorted []chat.UserID, id chat.UserID) bool {
	_, found := slices.BinarySearch(sorted, id)
	return found
}

// takeBackMenus leaves the owners' menu to these people alone.
func (r *receiver) takeBackMenus(ctx context.Context, owners []chat.UserID) error {
	var before []chat.UserID
	err := r.store.Read(ctx, store.Global, func(tx *store.Tx) { before, _ = ownerMenus.Get(tx, "") })
	if err != nil || slices.Equal(before, owners) {
		return err
	}
	for _, id := range before {
		if among(owners, id) {
			continue
		}
		err := inEachLanguage(func(_, code string) (bool, error) {
			return r.client.api.DeleteMyCommands(ctx, &bot.DeleteMyCommandsParams{Scope: &models.BotCommandScopeChat{ChatID: id.Native()}, LanguageCode: code})
		})
		// Someone who never opened the bot, or has blocked it, has no menu.
		if err != nil && unanswered(err) != nil {
			return err
		}
	}
	return r.store.Write(ctx, store.Global, func(tx *store.Tx) { ownerMenus.Put(tx, "", owners) })
}

// setMenu gives a role's commands to a scope, or with nil to everyone.
func (r *receiver) setMenu(ctx context.Context, role chat.Role, scope models.BotCommandScope) error {
	return inEachLanguage(func(language, code string) (bool, error) {
		var commands []chat.Command
		if r.people != nil {
			commands = r.people.CommandsFor(role, language)
		} else {
			commands = r.inbox.Commands(language)
		}
		params := &bot.SetMyCommandsParams{Scope: scope, LanguageCode: code}
		for _, command := range commands {
			params.Commands = append(params.Commands, models.BotCommand{Command: command.Name, Description: chat.Clip(command.Description, 256)})
		}
		return r.client.api.SetMyCommands(ctx, params)
	})
}

// describe fills in what an empty chat and the bot's profile show, unless the operator has.
func (r *receiver) describe(ctx context.Context) error {
	api := r.client.api
	long, err := api.GetMyDescription(ctx, &bot.GetMyDescriptionParams{})
	if err == nil && long.Description == "" {
		err = inEachLanguage(func(language, code string) (bool, error) {
			return api.SetMyDescription(ctx, &bot.SetMyDescriptionParams{Description: locales.New("telegram.introduction").Plain(language), LanguageCode: code})
		})
	}
	if err != nil {
		return err
	}
	short, err := api.GetMyShortDescription(ctx, &bot.GetMyShortDescriptionParams{})
	if err != nil || short.ShortDescription != "" {
		return err
	}
	return inEachLanguage(func(language, code string) (bool, error) {
		return api.SetMyShortDescription(ctx, &bot.SetMyShortDescriptionParams{ShortDescription: locales.New("telegram.about").Plain(language), LanguageCode: code})
	})
}

// inEachLanguage makes a call for each language. English is the default, which has no
// code. It goes last, so that once it is set the others are too.
func inEachLanguage(call func(language, code string) (bool, error)) error {
	for _, language := range locales.Languages() {
		if language == locales.English {
			continue
		}
		if _, err := call(language, language); err != nil {
			return err
		}
	}
	_, err := call(locales.English, "")
	return err
}
