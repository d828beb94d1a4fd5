package windows

import (
	"cmp"
	"slices"
)

// Reward is due for a range of ranks in a final window, or else for reaching a score in it.
type Reward struct {
	Name      string `json:"name"`
	First     int64  `json:"first,omitempty"` // the best rank that earns it, or 0 if Threshold decides
	Last      int64  `json:"last,omitempty"`
	Threshold int64  `json:"threshold,omitempty"`
}

// Rewards are those of one window. No two share a rank or a threshold.
type Rewards []Reward

// Due names what an entry has earned, best first: the reward of its rank, then that of every threshold it reached.
func (rewards Rewards) Due(e Entry) []string {
	var earned Rewards
	for _, r := range rewards {
		if r.earnedBy(e) {
			earned = append(earned, r)
		}
	}
	slices.SortFunc(earned, func(a, b Reward) int {
		return cmp.Or(cmp.Compare(b.First, a.First), cmp.Compare(b.Threshold, a.Threshold))
	})
	var names []string
	for _, r := range earned {
		names = append(names, r.Name)
	}
	return names
}

// Exhausted reports whether nothing is due to e or to any entry below it.
func (rewards Rewards) Exhausted(e Entry) bool {
	return !slices.ContainsFunc(rewards, func(r Reward) bool { return r.earnedBy(e) || e.Rank < r.First })
}

func (r Reward) earnedBy(e Entry) bool {
	if r.First > 0 {
		return r.First <= e.Rank && e.Rank <= r.Last
	}
	return e.Score.Compare(ScoreOf(r.Threshold)) >= 0
}
