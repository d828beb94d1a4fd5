package main

import (
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// The data sources, as grafana/provisioning names them.
var (
	metrics = common.DataSourceRef{Type: new("prometheus"), Uid: new("liverank-prometheus")}
	history = common.DataSourceRef{Type: new("grafana-clickhouse-datasource"), Uid: new("liverank-clickhouse")}
)

// Widths, of a row's 24.
const (
	sixth   = 4
	quarter = 6
	third   = 8
	half    = 12
)

func newDashboard(title, from, refresh string) *dashboard.DashboardBuilder {
	tags := []string{"liverank"}
	return dashboard.NewDashboardBuilder(title).Tags(tags).Time(from, "now").Refresh(refresh).Timezone("browser").
		Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("liverank").Type(dashboard.DashboardLinkTypeDashboards).Tags(tags).KeepTime(true))
}

func graph(title, description, unit string) *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().Title(title).Description(description).Unit(unit).Min(0).Height(8).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
}

// figure is one number, whose colour is that of the last step that it has reached.
func figure(title, description, unit string, steps ...dashboard.Threshold) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Description(description).Unit(unit).Height(4).GraphMode(common.BigValueGraphModeNone).
		Orientation(common.VizOrientationAuto).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
		Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(steps))
}

// line is one PromQL query and the name of each series that it gives.
type line struct{ expr, legend string }

func metricsGraph(title, description, unit string, lines ...line) *timeseries.PanelBuilder {
	panel := graph(title, description, unit).Datasource(metrics).Span(third)
	for i, l := range lines {
		panel.WithTarget(prometheus.NewDataqueryBuilder().Expr(l.expr).LegendFormat(l.legend).Range().RefId(string(rune('A' + i))))
	}
	return panel
}

func metricsFigure(title, description, unit, expr string, steps []dashboard.Threshold) *stat.PanelBuilder {
	return figure(title, description, unit, steps...).Datasource(metrics).Span(sixth).
		WithTarget(prometheus.NewDataqueryBuilder().Expr(expr).Instant().RefId("A"))
}

func redFrom(limit float64) []dashboard.Threshold {
	return []dashboard.Threshold{{Color: "green"}, {Color: "red", Value: &limit}}
}

func redBelow(limit float64) []dashboard.Threshold {
	return []dashboard.Threshold{{Color: "red"}, {Color: "green", Value: &limit}}
}

var plain = []dashboard.Threshold{{Color: "text"}}

// sqlTarget is a query of the ClickHouse plugin, which the SDK has no type for.
// Without a pluginVersion, the plugin would take it for one of its version 3.
func sqlTarget(queryType string, format int, sql string) cog.Builder[variants.Dataquery] {
	return variants.NewUnknownDataqueryBuilderFromObject(variants.UnknownDataquery{
		"refId": "A", "datasource": history, "pluginVersion": "4.0.0", "editorType": "sql", "queryType": queryType, "format": format,
		"rawSql": strings.TrimSpace(strings.ReplaceAll(sql, "\n\t\t\t", "\n")),
	})
}

// sqlGraph draws a query whose columns are a time, in order, then numbers and perhaps a name for each series.
// It draws bars, since an interval in which nothing happened has no row, and a line would bridge it.
func sqlGraph(title, description, sql string) *timeseries.PanelBuilder {
	return graph(title, description, units.Short).Datasource(history).Span(half).Interval("1m").MaxDataPoints(120).
		DrawStyle(common.GraphDrawStyleBars).FillOpacity(80).
		Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal)).WithTarget(sqlTarget("timeseries", 0, sql))
}

func sqlFigure(title, description, sql string) *stat.PanelBuilder {
	return figure(title, description, units.Short, plain...).Datasource(history).Span(quarter).WithTarget(sqlTarget("table", 1, sql))
}

func sqlTable(title, description, sql string) *table.PanelBuilder {
	return table.NewPanelBuilder().Title(title).Description(description).Datasource(history).Span(half).Height(10).WithTarget(sqlTarget("table", 1, sql))
}

// inRoom is the condition that the variable of roomVariable stands for.
const inRoom = "(${room:sqlstring} = '' OR room = ${room:sqlstring})"

// roomVariable is typed, and not picked from a list. Rooms are producers' text, and sqlstring leaves backslashes as they are,
// so a list would let a producer write SQL.
func roomVariable() *dashboard.TextBoxVariableBuilder {
	return dashboard.NewTextBoxVariableBuilder("room").Label("Room").Description("Leave it empty for all rooms.").
		DefaultValue(dashboard.StringOrMap{String: new("")})
}
