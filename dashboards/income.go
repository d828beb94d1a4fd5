package main

import "github.com/grafana/grafana-foundation-sdk/go/dashboard"

// income sums as floats, which is how Grafana shows any number, and which cannot overflow.
func income() *dashboard.DashboardBuilder {
	const gifts = "counted WHERE $__timeFilter(ts) AND type = 'gift' AND " + inRoom
	return newDashboard("Income", "now-24h", "5m").WithVariable(roomVariable()).
		WithPanel(sqlFigure("Income", "Gifts that count now, in money's smallest unit: after refunds and bans, and without held ones.",
			"SELECT sum(toFloat64(value)) AS income FROM "+gifts)).
		WithPanel(sqlFigure("Paying users", "Senders of gifts that count.", "SELECT uniqExactIf(user, user != '') AS users FROM "+gifts)).
		WithPanel(sqlFigure("Income per paying user", "Anonymous gifts are left out.",
			"SELECT sum(toFloat64(value)) / greatest(1, uniqExact(user)) AS income FROM "+gifts+" AND user != ''")).
		WithPanel(sqlFigure("Refunded", "Taken back in this span, whenever the gifts were sent.",
			"SELECT sum(toFloat64(-worth_change)) AS refunded FROM corrections WHERE $__timeFilter(at) AND type = 'gift' AND cause = 'refund' AND "+inRoom)).
		WithPanel(sqlGraph("Income", "By the gifts' own times.", `
			SELECT $__timeInterval(ts) AS time, sum(toFloat64(value)) AS income
			FROM `+gifts+`
			GROUP BY time ORDER BY time`)).
		WithPanel(sqlTable("Paying users by what they spent", "Each band reaches to ten times its start.", `
			SELECT exp10(floor(log10(spent))) AS band, count() AS users, sum(spent) AS income
			FROM (SELECT sum(toFloat64(value)) AS spent FROM `+gifts+` AND user != '' GROUP BY user HAVING spent > 0)
			GROUP BY band ORDER BY band DESC`).Height(8)).
		WithPanel(sqlTable("Top rooms", "Late gifts are included, so a board may show less.", `
			SELECT room, sum(toFloat64(value)) AS income, uniqExactIf(user, user != '') AS payers
			FROM `+gifts+` AND room != ''
			GROUP BY room ORDER BY income DESC, room LIMIT 50`).Span(third)).
		WithPanel(sqlTable("Top gifters", "And in how many rooms they gave.", `
			SELECT user, sum(toFloat64(value)) AS spent, uniqExact(room) AS rooms
			FROM `+gifts+` AND user != ''
			GROUP BY user ORDER BY spent DESC, user LIMIT 50`).Span(third)).
		WithPanel(sqlTable("Winners of final windows", "Of boards with no scopes, at their latest revision.", `
			SELECT board, "window", start, member, toString(score) AS score, revision
			FROM standings WHERE $__timeFilter(end) AND rank = 1 AND scope = ''
			ORDER BY end DESC, board LIMIT 100`).Span(third))
}
