"""How --run tries a package. One that has no row here is only imported."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import NamedTuple


class Recipe(NamedTuple):
    """Python statements. The first needs no GPU, and loads the package's compiled code."""

    loading: str
    on_gpu: str = ""


def _with_torch(modules: str, on_gpu: str, loading: str = "") -> Recipe:
    return Recipe(f"import torch, {modules}\n{loading}", f"{on_gpu}\ntorch.cuda.synchronize()")


# Each key is a list of patterns, for the names of wheels and conda packages.
RECIPES = {
    "torch pytorch libtorch": Recipe(
        "import torch",
        "x = torch.ones(1, 4, 8, 8, device='cuda')\n"
        "(x @ x).sum().item()\n"
        "torch.nn.functional.conv2d(x, x).sum().item()\n"
        "torch.fft.rfft(x).abs().sum().item()",
    ),
    "torchvision": _with_torch(
        "torchvision",
        "torchvision.ops.nms(torch.ones(2, 4).cuda(), torch.ones(2).cuda(), 0.5)",
        "torchvision.ops.nms(torch.ones(2, 4), torch.ones(2), 0.5)",
    ),
    "xformers": _with_torch(
        "xformers.ops",
        "x = torch.ones(1, 8, 2, 64, dtype=torch.float16, device='cuda')\n"
        "xformers.ops.memory_efficient_attention(x, x, x)",
        "error = getattr(getattr(xformers, '_cpp_lib', None), '_cpp_library_load_exception', None)\n"
        "if error: raise RuntimeError(f'xformers has no CUDA operators: {error.__cause__ or error}')",
    ),
    "bitsandbytes": _with_torch(
        "bitsandbytes", "bitsandbytes.functional.quantize_blockwise(torch.ones(4096).cuda())"
    ),
    "flash-attn": _with_torch(
        "flash_attn",
        "x = torch.ones(1, 8, 2, 64, dtype=torch.float16, device='cuda')\n"
        "flash_attn.flash_attn_func(x, x, x)",
    ),
    "tensorflow tensorflow-base tensorflow-cpu tf-nightly": Recipe(
        "import tensorflow as tf",
        "assert tf.config.list_physical_devices('GPU'), 'TensorFlow sees no GPU'\n"
        "with tf.device('/GPU:0'): tf.matmul(tf.ones((4, 4)), tf.ones((4, 4))).numpy()",
    ),
    "jax jaxlib jax-cuda*": Recipe(
        "import jax, jax.numpy",
        "x = jax.device_put(jax.numpy.ones((4, 4)), jax.devices('gpu')[0])\n"
        "(x @ x).block_until_ready()",
    ),
    "cupy cupy-core cupy-cuda*": Recipe(
        "import cupy", "x = cupy.ones((4, 4))\n(x @ x + 1).sum().get()"
    ),
    "numba numba-cuda": Recipe(
        "import numpy\nfrom numba import cuda",
        "def fill(x): x[0] = 1\n"
        "x = cuda.to_device(numpy.zeros(1))\n"
        "cuda.jit(fill)[1, 1](x)\n"
        "x.copy_to_host()",
    ),
    "onnxruntime onnxruntime-gpu": Recipe(
        "import numpy, onnxruntime, onnxruntime.datasets",
        "model = onnxruntime.datasets.get_example('sigmoid.onnx')\n"
        "getattr(onnxruntime, 'preload_dlls', bool)()\n"
        "session = onnxruntime.InferenceSession(model, providers=['CUDAExecutionProvider'])\n"
        "assert 'CUDAExecutionProvider' in session.get_providers(), 'it has no CUDA provider'\n"
        "session.run(None, {'x': numpy.ones((3, 4, 5), numpy.float32)})",
    ),
    "openmm openmm-cuda*": Recipe(
        "import openmm",
        "system = openmm.System()\n"
        "system.addParticle(1)\n"
        "integrator = openmm.VerletIntegrator(0.001)\n"
        "context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName('CUDA'))\n"
        "context.setPositions([openmm.Vec3(0, 0, 0)])\n"
        "integrator.step(1)",
    ),
    "warp-lang": Recipe(
        "import warp\nwarp.init()",
        "x = warp.zeros(4, dtype=float, device='cuda')\nx.fill_(1.5)\nx.numpy()",
    ),
    "xgboost xgboost-cpu xgboost-cu* py-xgboost libxgboost": Recipe(
        "import json, numpy, xgboost",
        "is_old = xgboost.__version__.startswith('1.')\n"
        "settings = {'tree_method': 'gpu_hist'} if is_old else {'device': 'cuda'}\n"
        "model = xgboost.train(settings, xgboost.DMatrix(numpy.eye(4), numpy.arange(4)), 1)\n"
        "used = json.loads(model.save_config())['learner']['generic_param']\n"
        "assert used.get('device') != 'cpu', 'XGBoost fell back to the processor'",
    ),
    "lightgbm liblightgbm": Recipe(
        "import lightgbm, numpy",
        "data = lightgbm.Dataset(numpy.arange(200.0).reshape(100, 2), numpy.arange(100.0))\n"
        "lightgbm.train({'device': 'cuda', 'verbose': -1}, data, 1)",
    ),
    "ctranslate2": Recipe(
        "import ctranslate2",
        "assert ctranslate2.get_cuda_device_count(), 'CTranslate2 sees no GPU'",
    ),
    "faiss faiss-cpu faiss-gpu* libfaiss": Recipe(
        "import faiss, numpy",
        "assert hasattr(faiss, 'GpuIndexFlatL2'), 'this faiss has no GPU code'\n"
        "resources = faiss.StandardGpuResources()\n"
        "index = faiss.GpuIndexFlatL2(resources, 4)\n"
        "index.add(numpy.eye(4, dtype='float32'))\n"
        "index.search(numpy.eye(4, dtype='float32'), 1)",
    ),
    "paddlepaddle paddlepaddle-gpu": Recipe(
        "import paddle",
        "paddle.set_device('gpu')\nx = paddle.ones([4, 4])\npaddle.matmul(x, x).numpy()",
    ),
    "llama-cpp-python": Recipe(
        "import llama_cpp",
        "assert llama_cpp.llama_supports_gpu_offload(), 'this llama.cpp cannot use the GPU'",
    ),
    "cudf cudf-cu*": Recipe("import cudf", "cudf.Series([1, 2]).sum()"),
}


def recipe_for(name: str) -> Recipe | None:
    """The name is in its normal form."""
    for patterns, recipe in RECIPES.items():
        if any(fnmatchcase(name, pattern) for pattern in patterns.split()):
            return recipe
    return None
