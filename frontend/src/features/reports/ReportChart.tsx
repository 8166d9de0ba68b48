import { useNavigate } from "react-router";

import { duration, rounded } from "../../ui";
import { Chart } from "../../ui/Chart";
import { type Measure, periodName, type Reading, type Row } from "./report";

const MOST_PERIODS = 400;
const MONTHS: Record<string, number> = { month: 1, quarter: 3, year: 12 };

type Bar = { name: string; row?: Row };

/** A period with no case keeps its place on the axis, unless there would be too many. */
function overTime(rows: Row[], per: string): Bar[] {
  const byDay = new Map(rows.filter(({ group }) => group !== null).map((row) => [String(row.group), row]));
  const present = [...byDay.keys()];
  const days = present.slice(0, 1);
  while (days.at(-1) !== present.at(-1) && days.length <= MOST_PERIODS) {
    const next = new Date(days.at(-1)!);
    if (MONTHS[per]) next.setUTCMonth(next.getUTCMonth() + MONTHS[per]);
    else next.setUTCDate(next.getUTCDate() + (per === "week" ? 7 : 1));
    days.push(next.toISOString().slice(0, 10));
  }
  const shown = days.length > MOST_PERIODS ? present : days;
  return shown.map((day) => ({ name: periodName(day, per), row: byDay.get(day) }));
}

type Props = { reading: Reading; measure: Measure; currency: string | null; brief?: boolean };

/** One figure in one currency, so that no two bars are on different scales. */
export default function ReportChart({ reading: { report, heading, nameOf, linkTo }, measure, currency, brief }: Props) {
  const navigate = useNavigate();
  const most = brief ? 4 : 15;
  const rows = report.results.filter((row) => row.currency === currency);
  const size = (row?: Row) => {
    const value = row && measure.value(row);
    return value === undefined || value === null ? null : Number(String(value));
  };
  const bars: Bar[] = report.per
    ? overTime(rows, report.per)
    : rows
        .sort((one, other) => (size(other) ?? 0) - (size(one) ?? 0))
        .slice(0, most)
        .map((row) => ({ name: nameOf(row), row }));
  const tick = (value: number) =>
    measure.figure === "duration"
      ? duration(value)
      : rounded(value, measure.figure === "target" ? { style: "percent" } : { notation: "compact" });
  const said = (_: unknown, place: number) => {
    const row = bars[place]?.row;
    return row && size(row) !== null ? measure.text(measure.value(row), row) : "–";
  };
  const cut = !report.per && rows.length > most ? `, the ${most} largest` : "";
  const axisLabel = { width: 140, overflow: "truncate", interval: report.per ? "auto" : 0 };
  const names = { type: "category", data: bars.map(({ name }) => name), axisLabel };
  const sizes = { type: "value", minInterval: measure.figure ? 0 : 1, axisLabel: { formatter: tick } };
  return (
    <Chart
      height={report.per ? (brief ? 150 : 240) : 44 + 26 * bars.length}
      label={`${measure.label} by ${heading}${cut}. The table has the same figures.`}
      onSelect={(place) => bars[place]?.row && void navigate(linkTo(bars[place].row, measure))}
      option={{
        tooltip: { trigger: "axis", confine: true, valueFormatter: said },
        ...(report.per ? { xAxis: names, yAxis: sizes } : { xAxis: sizes, yAxis: { ...names, inverse: true } }),
        series: [{ name: measure.label, type: "bar", data: bars.map(({ row }) => size(row)) }],
      }}
    />
  );
}
