"""
Inside AutoML: FLAML and Optuna
===============================

Both search over this package's estimators as they do over their own.
"""

import matplotlib.pyplot as plt
import optuna
from flaml import AutoML, tune
from flaml.automl.model import SKLearnEstimator
from sklearn.model_selection import cross_val_score

from skhousing import (
    GAMRegressor,
    HousePriceRegressor,
    LogTargetRegressor,
    SaleDateSplit,
)
from skhousing.datasets import make_house_sales
from skhousing.metrics import get_scorer

X, y = make_house_sales(800, random_state=0)


# %%
# FLAML
# -----
# FLAML takes a learner through a short adapter. Install plain ``flaml``, as
# ``flaml[automl]`` holds XGBoost back.
class GAMLearner(SKLearnEstimator):
    def __init__(self, task="regression", n_jobs=None, **config):
        super().__init__(task, **config)
        self.estimator_class = lambda **params: LogTargetRegressor(
            GAMRegressor(**params)
        )

    @classmethod
    def search_space(cls, data_size, task):
        return {"n_splines": {"domain": tune.randint(4, 25), "init_value": 4}}


automl = AutoML()
automl.add_learner("gam", GAMLearner)
automl.fit(
    X.drop(columns=["property_id", "sale_date"]),
    y,
    task="regression",
    metric="mae",
    estimator_list=["gam", "rf"],
    learner_selector="roundrobin",
    max_iter=12,
    n_splits=3,
    seed=0,
    verbose=0,
)
print("FLAML chose", automl.best_estimator, automl.best_config)


# %%
# Optuna
# ------
def objective(trial):
    model = HousePriceRegressor(
        n_estimators=100,
        learning_rate=trial.suggest_float("learning_rate", 0.02, 0.3, log=True),
        additive_share=trial.suggest_float("additive_share", 0, 1),
    )
    scorer = get_scorer("root_mean_squared_log_ratio")
    return -cross_val_score(
        model, X, y, cv=SaleDateSplit(1, test_size=0.25), scoring=scorer
    ).mean()


optuna.logging.set_verbosity(optuna.logging.WARNING)
study = optuna.create_study(
    sampler=optuna.samplers.TPESampler(n_startup_trials=4, seed=0)
)
study.optimize(objective, n_trials=8)
print("Optuna chose", study.best_params)

trials = study.trials_dataframe()
trials.plot.scatter(
    "params_additive_share",
    "value",
    xlabel="additive_share",
    ylabel="RMSLE on later sales",
)
plt.show()
