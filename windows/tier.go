package windows

// Everyone is the Top of a tier that takes a whole table.
const Everyone = 1_000_000

// Tier names the members at the top of a table, or else those who reached a score.
type Tier struct {
	Name      string
	Top       int64 // millionths of the table, or 0 if Threshold decides
	Threshold int64
}

// Tier is the first of the board's tiers that an entry is in, among total listed members, or "".
// A share of the table is rounded up to whole members, so the first is in every top tier.
func (b *Board) Tier(e Entry, total int64) string {
	for _, tier := range b.Tiers {
		if tier.holds(e, total) {
			return tier.Name
		}
	}
	return ""
}

func (t Tier) holds(e Entry, total int64) bool {
	if t.Top > 0 {
		return Product(e.Rank-1, Everyone).Compare(Product(total, t.Top)) < 0
	}
	return e.Score.Compare(ScoreOf(t.Threshold)) >= 0
}
