package main

import "github.com/grafana/grafana-foundation-sdk/go/dashboard"

func audience() *dashboard.DashboardBuilder {
	const activity = "counted WHERE $__timeFilter(ts) AND type != 'refund' AND " + inRoom
	return newDashboard("Audience", "now-6h", "5m").WithVariable(roomVariable()).
		WithPanel(sqlFigure("Active users", "Senders of any event that counts. Close, not exact, above some tens of thousands.",
			"SELECT uniqCombined64If(user, user != '') AS users FROM "+activity)).
		WithPanel(sqlFigure("Active rooms", "Rooms in which any event counts.", "SELECT uniqExactIf(room, room != '') AS rooms FROM "+activity)).
		WithPanel(sqlFigure("Likes", "The sum of their values.", "SELECT sum(toFloat64(value)) AS likes FROM "+activity+" AND type = 'like'")).
		WithPanel(sqlFigure("New followers", "Follows less unfollows.",
			"SELECT toInt64(countIf(type = 'follow')) - countIf(type = 'unfollow') AS followers FROM "+activity+" AND type IN ('follow', 'unfollow')")).
		WithPanel(sqlGraph("Events by type", "The ten commonest types.", `
			SELECT $__timeInterval(ts) AS time, type, count() AS events
			FROM `+activity+`
			  AND type IN (SELECT type FROM `+activity+` GROUP BY type ORDER BY count() DESC LIMIT 10)
			GROUP BY time, type ORDER BY time`).DisplayName("${__field.labels.type}")).
		WithPanel(sqlGraph("Active users", "In each interval.", `
			SELECT $__timeInterval(ts) AS time, uniqCombined64If(user, user != '') AS users
			FROM `+activity+`
			GROUP BY time ORDER BY time`)).
		WithPanel(sqlTable("Busiest rooms", "By active users.", `
			SELECT room, uniqCombined64If(user, user != '') AS users, sumIf(toFloat64(value), type = 'like') AS likes,
			  countIf(type = 'comment') AS comments, countIf(type = 'share') AS shares, countIf(type = 'follow') AS follows
			FROM `+activity+` AND room != ''
			GROUP BY room ORDER BY users DESC, room LIMIT 50`)).
		WithPanel(sqlTable("Searched topics", "Searches have no room, so this is of the whole platform.", `
			SELECT attrs['topic'] AS topic, count() AS searches
			FROM counted WHERE $__timeFilter(ts) AND type = 'search' AND topic != ''
			GROUP BY topic ORDER BY searches DESC, topic LIMIT 50`))
}
