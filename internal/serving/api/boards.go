package api

import (
	"context"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/liverank/liverank/internal/serving/access"
	"github.com/liverank/liverank/internal/serving/ranking"
)

// Boards reads boards, as *ranking.Reader does.
type Boards interface {
	Boards(trusted bool, grants access.Grants) []ranking.Board
	Page(ctx context.Context, request ranking.PageRequest) (*ranking.Page, error)
	Member(ctx context.Context, request ranking.MemberRequest) (*ranking.Place, error)
	Record(ctx context.Context, request ranking.RecordRequest) (*ranking.Record, error)
	Scopes(ctx context.Context, request ranking.ScopesRequest) (*ranking.Scopes, error)
	ScopeName(ctx context.Context, selector ranking.Selector) (*ranking.ScopeName, error)
	Search(ctx context.Context, request ranking.SearchRequest) (*ranking.Page, error)
	Rounds(ctx context.Context, request ranking.RoundsRequest) (*ranking.Rounds, error)
}

// TableInput is the parameters that name a table. huma reads embedded structs only if they are exported.
type TableInput struct {
	Board  string `path:"board"`
	Window string `query:"window" doc:"One of the board's windows. Default: its first."`
	Scope  string `query:"scope" doc:"Required on a board with per, and refused on others."`
	Round  string `query:"round" doc:"A round's id. Default: the scope's that started last."`
	At     string `query:"at" doc:"A time inside the window wanted, as Unix time or ISO 8601. Default: now, or a finished campaign's last instant."`
}

func (t TableInput) selector(ctx context.Context) ranking.Selector {
	c := callerOf(ctx)
	return ranking.Selector{Board: t.Board, Window: t.Window, Round: t.Round, Scope: t.Scope, At: restorePlus(t.At), Trusted: c.ReadsAll(), Grants: c.Grants}
}

// restorePlus undoes the space that the unescaped + of an offset becomes in a query.
func restorePlus(at string) string {
	at = strings.TrimSpace(at)
	if i := strings.LastIndexByte(at, ' '); i > len("2006-01-02") && '0' <= at[i+1] && at[i+1] <= '9' {
		return at[:i] + "+" + at[i+1:]
	}
	return at
}

type pageInput struct {
	TableInput
	Limit    int64    `query:"limit" minimum:"1" maximum:"1000" default:"20"`
	Offset   int64    `query:"offset" minimum:"0" doc:"Entries to skip. Not with cursor."`
	Cursor   string   `query:"cursor" doc:"The next of the page before."`
	Min      string   `query:"min" doc:"The lowest score: 100, or (100 to leave 100 out."`
	Max      string   `query:"max" doc:"The highest score: 100, or (100 to leave 100 out."`
	Me       string   `query:"me" doc:"A member to look up besides, whatever the filters."`
	Members  []string `query:"member,explode" doc:"Lists only these members, with their ranks in the whole window."`
	Previous bool     `query:"previous" doc:"Adds previous_rank to each entry."`

	IfNoneMatch string `header:"If-None-Match" doc:"The ETag of a public page. If that is unchanged, the answer is 304."`
}

type memberInput struct {
	TableInput
	Member string `path:"member" doc:"Percent-encoded."`
	Around int64  `query:"around" minimum:"0" maximum:"500" doc:"Adds entries: up to this many on each side."`
}

type memberSearchInput struct {
	TableInput
	Part  string `query:"q" required:"true" doc:"A part of an id or of a profile's name, in upper or lower case."`
	Limit int64  `query:"limit" minimum:"1" maximum:"1000" default:"20" doc:"The member whose id is q comes besides."`
}

type scopeInput struct {
	Board string `path:"board"`
	Scope string `path:"scope" doc:"Percent-encoded."`
}

type recordInput struct {
	Board  string `path:"board"`
	Member string `path:"member" doc:"Percent-encoded."`
	Window string `query:"window" doc:"Default: the board's first that becomes final."`
	Scope  string `query:"scope" doc:"Required on a board with per, and refused on others."`
	Limit  int64  `query:"limit" minimum:"1" maximum:"1000" default:"20"`
	Before string `query:"before" doc:"Lists only the windows that end before this time: the next of the page before."`
}

type scopesInput struct {
	Board  string `path:"board"`
	Window string `query:"window" doc:"One of the board's windows. Default: its first."`
	Round  string `query:"round" doc:"A round's id. Default: the one that started last."`
	At     string `query:"at" doc:"A time inside the window wanted."`
	Part   string `query:"q" doc:"Lists only the scopes that have this in their id or in their profile's name."`
	Limit  int64  `query:"limit" minimum:"1" maximum:"1000" default:"20"`
}

type roundsInput struct {
	Board  string `path:"board"`
	Window string `query:"window" doc:"Default: the board's first that is rounds."`
	Scope  string `query:"scope" doc:"Default: every scope."`
	Limit  int64  `query:"limit" minimum:"1" maximum:"1000" default:"20"`
	Cursor string `query:"cursor" doc:"The next of the page before. Repeat the other parameters with it."`
}

type boardList struct {
	Boards []ranking.Board `json:"boards" nullable:"false"`
}

func (s *server) boardRoutes() {
	g := group{s, "Boards"}
	handleJSON(g, operation("GET /v1/boards", "list-boards", "List the boards that the caller may read"),
		func(ctx context.Context, _ *struct{}) (boardList, error) {
			c := callerOf(ctx)
			return boardList{s.Boards.Boards(c.ReadsAll(), c.Grants)}, nil
		})
	page := operation("GET /v1/boards/{board}", "read-board", "Read a page of a board")
	page.Middlewares = huma.Middlewares{s.usualPage}
	handle(g, page, s.readPage).Responses["304"] = &huma.Response{Description: "The page has not changed"}
	handleJSON(g, operation("GET /v1/boards/{board}/members", "search-members", "Find listed members by a part of their name or id"),
		func(ctx context.Context, in *memberSearchInput) (*ranking.Page, error) {
			return s.Boards.Search(ctx, ranking.SearchRequest{Selector: in.selector(ctx), Part: in.Part, Limit: in.Limit})
		})
	handleJSON(g, operation("GET /v1/boards/{board}/members/{member}", "read-member", "Read one member's place"),
		func(ctx context.Context, in *memberInput) (*ranking.Place, error) {
			return s.Boards.Member(ctx, ranking.MemberRequest{Selector: in.selector(ctx), Member: in.Member, Around: in.Around})
		})
	handleJSON(g, operation("GET /v1/boards/{board}/members/{member}/history", "read-member-history", "Read a member's ranks in final windows"),
		func(ctx context.Context, in *recordInput) (*ranking.Record, error) {
			table := TableInput{Board: in.Board, Window: in.Window, Scope: in.Scope}
			return s.Boards.Record(ctx, ranking.RecordRequest{Selector: table.selector(ctx), Member: in.Member, Limit: in.Limit, Before: restorePlus(in.Before)})
		})
	handleJSON(g, operation("GET /v1/boards/{board}/scopes", "list-scopes", "List the scopes that have the most points"),
		func(ctx context.Context, in *scopesInput) (*ranking.Scopes, error) {
			table := TableInput{Board: in.Board, Window: in.Window, Round: in.Round, At: in.At}
			return s.Boards.Scopes(ctx, ranking.ScopesRequest{Selector: table.selector(ctx), Part: in.Part, Limit: in.Limit})
		})
	handleJSON(g, operation("GET /v1/boards/{board}/scopes/{scope}", "read-scope", "Read a scope's name and avatar"),
		func(ctx context.Context, in *scopeInput) (*ranking.ScopeName, error) {
			return s.Boards.ScopeName(ctx, TableInput{Board: in.Board, Scope: in.Scope}.selector(ctx))
		})
	handleJSON(g, operation("GET /v1/boards/{board}/rounds", "list-rounds", "List broadcasts or battles, newest first"),
		func(ctx context.Context, in *roundsInput) (*ranking.Rounds, error) {
			table := TableInput{Board: in.Board, Window: in.Window, Scope: in.Scope}
			return s.Boards.Rounds(ctx, ranking.RoundsRequest{Selector: table.selector(ctx), Limit: in.Limit, Cursor: in.Cursor})
		})
	s.allowNull("Page", "me", "The member named in me, or null if not listed.")
	s.allowNull("Place", "behind", "Points to the member above, or null for the first.")
}

func (s *server) readPage(ctx context.Context, in *pageInput) (*pageOutput, error) {
	page, err := s.Boards.Page(ctx, ranking.PageRequest{
		Selector: in.selector(ctx), Limit: in.Limit, Offset: in.Offset, Cursor: in.Cursor,
		Min: in.Min, Max: in.Max, Members: in.Members, Me: in.Me, Previous: in.Previous,
	})
	if err != nil {
		return nil, err
	}
	return pageReply(page, in.IfNoneMatch, callerOf(ctx).Role > access.Viewer)
}
