"""``--by``, and the note that suggests it."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(params=["C{}", "{:05}"])
def payments(request):
    """Simulated. Row 0 has an amount that is usual only for other customers."""
    rng = np.random.default_rng(0)
    who = np.arange(2000) % 100
    amount = (50 * 1.04**who * rng.lognormal(0, 0.05, 2000)).round(2)
    amount[0] = 700
    table = pd.DataFrame({"customer_id": map(request.param.format, who), "amount": amount})
    table.to_csv("payments.csv", index=False)
    return table


def test_detect_and_a_saved_model_agree(cli, payments):
    rows = cli("detect payments.csv --by Customer_ID").rows
    assert rows["anomaly_score"].idxmax() == 0
    assert rows["reason"][0].startswith("amount = 700; usual for ")
    cli("fit payments.csv --by customer_id -o model")
    assert cli("score model payments.csv").rows.equals(rows)


def test_an_id_is_pointed_out_only_if_its_groups_differ(cli, payments):
    assert "--by customer_id" in cli("detect payments.csv").err
    payments.assign(amount=np.sort(payments["amount"])[::-1] % 1).to_csv("alike.csv", index=False)
    assert "--by" not in cli("detect alike.csv").err


def test_evaluate_takes_groups_but_never_from_the_label(cli, refusal, payments):
    payments.assign(fraud=(payments.index == 0) * 1).to_csv("known.csv", index=False)
    assert "100 groups" in cli("evaluate known.csv --label fraud --by customer_id").err
    assert "label column" in refusal("detect known.csv --label fraud --by fraud")
