"""The published data sets. None ships with the package; see docs/reproduction.md."""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rcls.subspace import Array
from simulations.user.files import file_hash

HOST = "https://raw.githubusercontent.com/"
_UCI = "soply/db_hand/62b05f62213e59640942281bcdad41780d07958f/"


class MissingDataError(Exception):
    """A published file is not at hand. The message says where to put it."""


@dataclass(frozen=True)
class Published:
    """A file at a pinned address, and the steps that turn it into X and y."""

    address: str
    sha256: str
    prepare: Callable[[Path], tuple[pd.DataFrame, pd.Series]]
    log_target: bool = False

    @property
    def file_name(self) -> str:
        return self.address.rpartition("/")[2]

    def load(self, host: str = HOST) -> tuple[Array, Array]:
        """Read it from RCLS_DATA_DIR if that is set, and otherwise download it once."""
        X, y = self.prepare(self._path(host + self.address))
        return X.to_numpy(float), y.to_numpy(float)

    def _path(self, url: str) -> Path:
        if folder := os.environ.get("RCLS_DATA_DIR"):
            path = Path(folder, self.file_name)
            if path.is_file() and file_hash(path) == self.sha256:
                return path
            state = "differs from the published file" if path.is_file() else "is missing"
            raise MissingDataError(
                f"{self.file_name} {state}. Save {url} in {folder} (RCLS_DATA_DIR)."
            )
        try:
            import pooch

            download = pooch.HTTPDownloader(timeout=10)
            return Path(
                pooch.retrieve(
                    url, self.sha256, self.file_name, pooch.os_cache("rcls"), downloader=download
                )
            )
        except ImportError:
            cause = 'downloading needs pooch (pip install ".[data]")'
        except (OSError, ValueError) as error:  # pooch raises ValueError on a wrong hash
            cause = (
                "the download has the wrong checksum"
                if type(error) is ValueError
                else "the download failed"
            )
        raise MissingDataError(
            f"{self.file_name} is missing, and {cause}. Save {url} in a folder, and set "
            f"RCLS_DATA_DIR to it."
        )


def _last_column(frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def _airquality(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    frame = (
        pd.read_csv(path, sep=";", decimal=",")
        .loc[:, "CO(GT)":"AH"]
        .drop(columns="NMHC(GT)")
        .dropna()
    )
    return _last_column(frame[(frame.drop(columns="CO(GT)") != -200).all(axis=1)])


def _ames(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_csv(path).query("GrLivArea < 4000 and SaleCondition == 'Normal'")
    columns = ["LotArea", "OverallQual", "OverallCond", "YearBuilt", "TotalBsmtSF", "GrLivArea"]
    return frame[[*columns, "GarageArea"]], frame["SalePrice"]


def _skillcraft(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_csv(path, na_values="?").dropna()
    return frame.drop(columns=["GameID", "LeagueIndex", "TotalHours", "APM"]), frame["APM"]


def _evaporation(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    try:
        import rdata
    except ImportError:
        raise MissingDataError(
            f'Reading {path.name} needs rdata (pip install ".[data]").'
        ) from None
    with warnings.catch_warnings(action="ignore"):  # the file declares no encoding
        return _last_column(rdata.read_rda(path)["evap"].drop(columns=["Obs", "Month", "day"]))


TABLE_2 = {
    "Airquality": Published(
        _UCI + "UCI_AirQuality/AirQualityUCI.csv",
        "13277ae5d8581e80b7be09d47c7d3d06fe9b8e957078f2cf6e859f955e62f996",
        _airquality,
    ),
    "Ames": Published(
        _UCI + "Ames_Housing/train.csv",
        "1e18addf81e5e4d347cc17ee6075bbe4a42b7fa26b9e5b063e8f692a5f929d41",
        _ames,
        log_target=True,
    ),
    "Boston": Published(
        "scikit-learn/scikit-learn/1.1.3/sklearn/datasets/data/boston_house_prices.csv",
        "d98212636026544fc9b9c0f372e5f819872e6fa6fa757ab025efdda22180f2d6",
        lambda path: _last_column(pd.read_csv(path, skiprows=1).drop(columns="MEDV")),
        log_target=True,
    ),
    "Concrete": Published(
        _UCI + "UCI_Concrete/Concrete_Data.xls",
        "710076c66b9ca3f8050e7942f3dcbdbe04013534daeb0077ffd3079a52d8e0c4",
        lambda path: _last_column(pd.read_excel(path, engine="calamine")),
    ),
    "Skillcraft": Published(
        _UCI + "UCI_SkillCraft1/SkillCraft1_Dataset.csv",
        "9201edfe8fa842a9a5a53ed2952a2d630cb42b2e7dca6ce982e99455f82abc8b",
        _skillcraft,
        log_target=True,
    ),
    "Yacht": Published(
        _UCI + "UCI_Yacht/yachts.txt",
        "e49419685cd7e6d84f6a4b6405cd052b1922e8c1df10d2ca4660adf1c0329bfd",
        lambda path: _last_column(pd.DataFrame(np.loadtxt(path, skiprows=1))),
        log_target=True,
    ),
}
BANK_NOTES = Published(
    "joshloyal/sliced/243bde236d8c615f9563279a0a2095e2fa2f4650/sliced/datasets/data/banknote.csv",
    "468a9aed5cabdcb6bf226905e0581e458dbbd84e4472d8d43507ab4ba41c8369",
    lambda path: _last_column(pd.read_csv(path, skiprows=1, header=None)),
)
EVAPORATION = Published(
    "cran/TeachingDemos/78fdaa53db0ff3a0cc471ddbfb195f3c10a679f4/data/evap.rda",
    "e835c710d62c3aa19fb9c34fe015183094221445f2aac7f48ff4c9d846b9b88c",
    _evaporation,
)
