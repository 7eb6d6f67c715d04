"""How to train. The defaults are the paper's, where it gives them."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from stepnote.errors import InputError
from stepnote.settings.adapter import Stage

_DPO_RATE = 1e-6


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    stage: Stage
    epochs: float = Field(default=3, gt=0)
    rate: float = Field(default=1e-4, gt=0)
    batch: int = Field(default=8, ge=1)
    limit: int | None = Field(default=None, ge=1)
    held_out: int = Field(default=200, ge=0)
    seed: int = Field(default=0, ge=0, lt=2**32)
    rank: int = Field(default=8, ge=1, le=512)
    candidates: int = Field(default=4, ge=1, le=64)
    beta: float = Field(default=0.1, gt=0)

    @classmethod
    def of(cls, stage: Stage, **flags: object) -> Self:
        given = {name: value for name, value in flags.items() if value is not None}
        rate = {"rate": _DPO_RATE} if stage == "dpo" else {}
        try:
            return cls.model_validate({"stage": stage} | rate | given)
        except ValidationError as error:
            problem = error.errors()[0]
            flag = str(problem["loc"][0]).replace("_", "-")
            raise InputError(f"--{flag} is not valid ({problem['msg']}); correct it.") from None

    def in_use(self) -> dict[str, int | float | None]:
        """Without what this stage ignores."""
        unused = {"rank"} if self.stage == "dpo" else {"candidates", "beta"}
        return self.model_dump(exclude={"stage", *unused})
