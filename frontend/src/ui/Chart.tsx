import { useComputedColorScheme, useMantineTheme } from "@mantine/core";
import { BarChart, LineChart } from "echarts/charts";
import { GridComponent, LegendComponent, TooltipComponent } from "echarts/components";
import { type ECharts, type EChartsCoreOption, init, use as register } from "echarts/core";
import { SVGRenderer } from "echarts/renderers";
import { useEffect, useRef, useState } from "react";

register([BarChart, LineChart, GridComponent, LegendComponent, TooltipComponent, SVGRenderer]);

type Props = { option: EChartsCoreOption; label: string; height?: number; onSelect?: (place: number) => void };

/** A bar or line chart in the theme's colours. `label` says what it shows to someone who cannot see it. */
export function Chart({ option, label, height = 220, onSelect }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const [chart, setChart] = useState<ECharts>();
  const dark = useComputedColorScheme(undefined, { getInitialValueInEffect: false }) === "dark";
  const { colors, fontFamily } = useMantineTheme();

  useEffect(() => {
    const [text, line, surface] = dark
      ? [colors.dark[2], colors.dark[5], colors.dark[6]]
      : [colors.gray[6], colors.gray[2], "#fff"];
    const axis = {
      axisLabel: { color: text, fontSize: 11, hideOverlap: true },
      axisTick: { show: false },
      axisLine: { lineStyle: { color: line } },
    };
    const created = init(
      holder.current,
      {
        color: [colors.indigo[5], colors.teal[5], colors.yellow[5], colors.violet[4], colors.red[5], colors.gray[5]],
        textStyle: { fontFamily },
        categoryAxis: axis,
        timeAxis: axis,
        valueAxis: { ...axis, splitNumber: 3, splitLine: { lineStyle: { color: line } } },
        bar: { barMaxWidth: 22, itemStyle: { borderRadius: 2 } },
        legend: {
          top: 0,
          right: 0,
          left: "auto",
          bottom: "auto",
          icon: "circle",
          itemWidth: 8,
          itemHeight: 8,
          textStyle: { color: text },
        },
        tooltip: {
          backgroundColor: surface,
          borderColor: line,
          textStyle: { color: dark ? colors.dark[0] : colors.gray[9], fontSize: 12 },
        },
      },
      { renderer: "svg" },
    );
    const sizes = new ResizeObserver(() => created.resize());
    sizes.observe(holder.current!);
    setChart(created);
    return () => {
      sizes.disconnect();
      created.dispose();
    };
  }, [dark, colors, fontFamily]);

  useEffect(() => {
    const grid = {
      left: 0,
      right: 8,
      top: option.legend ? 32 : 12,
      bottom: 6,
      outerBoundsMode: "same",
      outerBoundsContain: "axisLabel",
    };
    if (chart && !chart.isDisposed())
      chart.setOption({ animation: false, grid, tooltip: { trigger: "axis" }, ...option }, true);
  }, [chart, option]);

  useEffect(() => {
    if (!chart || chart.isDisposed() || !onSelect) return;
    chart.on("click", ({ dataIndex }) => onSelect(dataIndex));
    return () => void (chart.isDisposed() || chart.off("click"));
  }, [chart, onSelect]);

  return <div ref={holder} role="img" aria-label={label} style={{ height }} />;
}
