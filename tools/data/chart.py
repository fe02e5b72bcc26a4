def _chart(table: "pd.DataFrame", kind: str, title: str = "", x: str = "", y: "list[str]" = []) -> None:
    """Draws columns y, by default all numbers, against column x, by default the first that is not."""
    import textwrap

    import matplotlib.pyplot as plt
    import pandas as pd
    from matplotlib import dates, ticker

    table = table.to_frame() if isinstance(table, pd.Series) else pd.DataFrame(table)
    if not isinstance(table.index, pd.RangeIndex) and (table.index.name or table.index.dtype.kind != "i"):
        table = table.reset_index()
    table = table.set_axis([str(name) for name in table.columns], axis="columns")
    if missing := [name for name in [x, *y] if name and name not in table]:
        raise ValueError(f"there is no column {missing[0]}; there are {list(table)}")
    if table.empty:
        raise ValueError("there are no rows to draw")
    x = x or next((name for name in table if table[name].dtype.kind not in "iufb"), table.columns[0])
    y = y or [name for name in table.select_dtypes("number") if name != x or kind == "histogram"]
    if not y or len(y) > 8 or any(table[name].dtype.kind not in "iufb" for name in y):
        raise ValueError(f"a chart needs 1 to 8 columns of numbers; the columns are {dict(table.dtypes.astype(str))}")
    labels = [textwrap.shorten(name, 30, placeholder="…") if " " in name else name[:30] for name in map(str, table[x].astype(str))]
    if kind in ("bar", "barh") and len(table) > 30:
        raise ValueError(f"{len(table)} bars cannot be read on a phone: keep the top 30 or fewer, or draw a line")
    if kind == "bar" and len(labels) * (max(map(len, labels)) + 1) > 48:
        kind = "barh"

    def number(value: float, _: object = None) -> str:
        for size, unit in ((1e9, "B"), (1e6, "M")):
            if abs(value) >= size:
                return f"{value / size:,.2f}".rstrip("0").rstrip(".") + unit
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.5g}" if abs(value) >= 100 else f"{value:.4g}"

    colours = ["#0f766e", "#f59e0b", "#2563eb", "#dc2626", "#7c3aed", "#65a30d", "#db2777", "#64748b"]
    style = {"text.parse_math": False, "axes.prop_cycle": plt.cycler(color=colours), "axes.axisbelow": True, "axes.edgecolor": "#94a3b8"}
    with plt.rc_context(style):
        height = max(3.4, 1.3 + len(table) * (0.2 + 0.16 * len(y))) if kind == "barh" else 4.8
        figure, axes = plt.subplots(figsize=(6.4, min(height, 14)), layout="constrained")
        drawn, names = [], y
        if kind in ("pie", "doughnut"):
            shares = pd.Series(table[y[0]].fillna(0).to_numpy(), labels)
            if (shares < 0).any():
                raise ValueError("a pie cannot show negative numbers")
            if len(shares) > 8:
                shares = shares.sort_values(ascending=False)
                shares = pd.concat([shares.iloc[:7], pd.Series({"…": shares.iloc[7:].sum()})])
            wedges = {"edgecolor": "white", "linewidth": 2, "width": 0.42 if kind == "doughnut" else 1}
            drawn = axes.pie(shares, startangle=90, counterclock=False, wedgeprops=wedges)[0]
            names = [f"{share / shares.sum():.0%}  \u2068{name}\u2069" for name, share in shares.items()]
        elif kind in ("bar", "barh"):
            width = 0.78 / len(y)
            for i, name in enumerate(y):
                places = [n + (i - (len(y) - 1) / 2) * width for n in range(len(table))]
                drawn.append(getattr(axes, kind)(places, table[name], width))
                if len(table) * len(y) <= (40 if kind == "barh" else 10):
                    axes.bar_label(drawn[-1], fmt=number, padding=3, fontsize=11)
            (axes.yaxis if kind == "barh" else axes.xaxis).set_ticks(range(len(table)), labels)
            axes.margins(**({"x": 0.15, "y": 0.02} if kind == "barh" else {"y": 0.1}))
            axes.yaxis.set_inverted(kind == "barh")
        elif kind == "histogram":
            drawn = [axes.hist(table[name].dropna(), bins=20, alpha=1 if len(y) == 1 else 0.6, edgecolor="white")[2] for name in y]
        else:
            along = table[x] if table[x].dtype.kind in "iufM" else range(len(table))
            for name in y:
                marks = {"linestyle": "", "marker": "o", "alpha": 0.75} if kind == "scatter" else {"linewidth": 2.5, "marker": "o" if len(table) <= 24 else ""}
                drawn += axes.plot(along, table[name], **marks)
                if kind == "area":
                    axes.fill_between(along, table[name], alpha=0.2)
            if isinstance(along, range):
                step = -(-len(labels) * (max(map(len, labels)) + 2) // 48)
                axes.set_xticks(along[::step], labels[::step])
            elif along.dtype.kind == "M":
                axes.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=3, maxticks=7))
                axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
            else:
                axes.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=along.dtype.kind != "f"))
                axes.set_xlabel(x)
        if kind in ("pie", "doughnut"):
            figure.legend(drawn, names, loc="outside right center", frameon=False)
        else:
            values = axes.xaxis if kind == "barh" else axes.yaxis
            values.set_major_formatter(ticker.FuncFormatter(number))
            values.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
            values.grid(color="#e2e8f0")
            if len(y) > 1:
                figure.legend(drawn, names, loc="outside lower center", ncols=min(len(y), 3), frameon=False)
        figure.suptitle(textwrap.fill(title or (y[0] if len(y) == 1 else ""), 44), fontsize=15, fontweight="bold")
        plt.show()
