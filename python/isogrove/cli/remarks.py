"""What the number of flags means: chance, more than chance, or a model that no longer fits."""

from scipy.special import bdtrc

from isogrove._wording import counted, listed
from isogrove.cli.findings import Findings
from isogrove.cli.summary import Grid, Section, Summary
from isogrove.detectors.drift import Drift
from isogrove.table.reasons import FAR

_SLACK = 1.2  # the threshold is an estimate, so its true rate may be this much above the aim
_FAR_MORE = 2
_MOST_MOVED = 50


def _exceeds(findings: Findings, rate: float, level: float) -> bool:
    """Whether a true share of ``rate`` gives so many flags with a probability under ``level``."""
    return bool(bdtrc(findings.flagged - 1, findings.rows, min(rate, 1)) < level)


def remark_on_chance(summary: Summary, findings: Findings, rate: float) -> None:
    """Compare the flags with those that a false-alarm rate gives on normal rows."""
    if not findings.flagged:
        summary.remarks.append("No row is flagged.")
        return
    expected = rate * findings.rows
    about = f"about {expected:,.0f}" if expected >= 1 else "less than 1"
    usual = f"{about} of {counted(findings.rows, 'normal row')} would be flagged"
    if _exceeds(findings, _SLACK * rate, 0.05):
        summary.remarks.append(f"There are more flags than false alarms explain: {usual}.")
        return
    chance = f"The number of flags is no more than chance would give: {usual}."
    far = sum(group.count for group in findings.groups.values() if group.kind in FAR)
    if not far:
        summary.remarks.append(f"{chance} They may be only the most extreme of the normal rows.")
        return
    summary.remarks.append(f"Look at the {counted(far, 'row')} with a value far from the usual.")
    if expected >= 1:  # below that, a count says too little to set against such a value
        summary.remarks[-1] += f" {chance}"


def remark_on_drift(summary: Summary, findings: Findings, drift: Drift) -> bool:
    """Name the columns that have moved, if far more rows are flagged than expected."""
    rate = drift.expected_rate
    if rate is None or not _exceeds(findings, _FAR_MORE * rate, 0.001):
        return False
    share = findings.flagged / findings.rows
    text = f"Far more rows are flagged than expected: {share:.1%}, against {100 * rate:.2g}%. "
    if drift.moved:
        text += (
            f"These columns have moved since training: {listed(drift.moved)}. "
            "If that is the new normal, fit the model again."
        )
        header, *rows = drift.table().rows
        rows = [[name, *rest] for name, _, *rest in rows[: min(len(drift.moved), _MOST_MOVED)]]
        grid = Grid([header[0], *header[2:]], rows, frozenset({2, 3}))
        about = "For each column, the share of the rows that has changed most."
        summary.sections.insert(0, Section("Moved since training", about, [], grid, findings.brief))
    else:
        text += "No column has clearly moved as a whole."
        blamed = dict.fromkeys(name for group in findings.causes[:3] for name in group.columns)
        text += f" The commonest causes are in {listed(blamed)}." * bool(blamed)
    summary.remarks.append(text)
    return True
