"""Feeds configs to the parser of `vllm serve`: python services/vllm/check.py [FILE.yaml...]

Run it with a Python that has vLLM. It needs no GPU, loads no model and uses no network.
"""

import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import NoReturn


def main(configs: list[Path]) -> int:
    os.environ.update(VLLM_NO_USAGE_STATS="1", HF_HUB_OFFLINE="1", VLLM_LOGGING_LEVEL="ERROR")
    os.environ.setdefault("VLLM_TARGET_DEVICE", "cpu")  # the parser's defaults need a device
    try:
        parser = _serve_parser()
    except ImportError as error:
        print(f"vLLM cannot be imported ({error}); use a Python that has it.", file=sys.stderr)
        return 2
    refused = False
    for config in configs:
        try:
            print(f"ok    {config}: {_model_of(config, parser)}")
        except Exception as error:  # YAML's, pydantic's and vLLM's own have no common base
            print(f"FAIL  {config}: {' '.join(str(error).split())}")
            refused = True
    return int(refused)


def _serve_parser() -> ArgumentParser:
    from vllm.entrypoints.launchers.cli_args import make_arg_parser
    from vllm.utils.argparse_utils import FlexibleArgumentParser

    def refuse(message: str) -> NoReturn:
        raise ValueError(message)

    parser: ArgumentParser = make_arg_parser(FlexibleArgumentParser())
    vars(parser)["error"] = refuse
    return parser


def _model_of(config: Path, parser: ArgumentParser) -> str:
    import yaml
    from vllm.entrypoints.launchers.cli_args import validate_parsed_serve_args

    arguments = parser.parse_args(["--config", str(config)])
    validate_parsed_serve_args(arguments)
    # vLLM itself drops an unknown key that is false or empty, and completes a shortened one.
    for key in yaml.safe_load(config.read_bytes()):
        if f"--{key}".replace("_", "-") not in parser._option_string_actions:
            raise ValueError(f"vllm serve has no option --{key}")
    return str(arguments.model)


if __name__ == "__main__":
    shipped = sorted(Path(__file__).parent.glob("*.yaml"))
    sys.exit(main([Path(name) for name in sys.argv[1:]] or shipped))
