"""Where training runs, and in what precision."""

from contextlib import AbstractContextManager

import torch

from tcpl.errors import TcplError


def pick_device(wanted: str = "auto") -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted == "auto":
        wanted = next(name for name, found in present.items() if found)
    if not present[wanted]:
        raise TcplError(f"PyTorch finds no {wanted} device here. Unset TCPL_DEVICE to use what there is.")
    return torch.device(wanted)


def has_bf16(device: torch.device) -> bool:
    """True only for bf16 in hardware: emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type == "mps":
        return torch.backends.mps.is_macos_or_newer(14, 0)
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    return torch.autocast(device.type, dtype=torch.bfloat16, enabled=has_bf16(device))
