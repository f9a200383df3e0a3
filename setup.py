from pathlib import Path

from setuptools import find_packages, setup

NODES = ["hmd_driver", "flow_node", "cascade_node", "overlay_node", "posture_node", "bag_recorder"]
SHARED = [
    path
    for folder in ("launch", "config", "models", "standalone/vision_msgs")
    for path in sorted(Path(folder).rglob("*"))
    if path.is_file() and "__pycache__" not in path.parts
]

setup(
    name="zoo_ar",
    version="0.1.1",
    description="Finds animals, names them and shows what they do in a stereo headset.",
    license="Apache-2.0",
    python_requires=">=3.10",
    package_dir={"": "src"},
    packages=find_packages("src"),
    package_data={"zoo_tools": ["py.typed"], "zoo_tools.report": ["page.html"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/zoo_ar"]),
        ("share/zoo_ar", ["package.xml"]),
        *((f"share/zoo_ar/{path.parent}", [str(path)]) for path in SHARED),
    ],
    install_requires=[
        "glfw>=2.5",
        "imufusion>=1.3.3",
        "jinja2>=3",
        "joblib>=1.1",
        "matplotlib>=3.5",
        "mcap>=1.6",
        "numpy>=1.21",
        "opencv-python-headless>=4.5.4,<5",
        "openvino>=2024.4",
        "pillow>=9",
        "pyopengl>=3.1.5",
        "pyyaml>=5.4",
        "rosbags>=0.11",
        "scikit-learn>=1.3",
        "scipy>=1.8",
        "tqdm>=4.57",
        "zstandard>=0.17",
    ],
    extras_require={
        "train": ["onnx", "timm>=1", "torch>=2.5", "torchvision", "transformers"],
        "cluster": ["distributed>=2024.1"],
        "test": [
            *("import-linter", "mypy", "pytest", "pytest-xdist", "ruff", "types-pyyaml"),
            *("distributed", "motmetrics", "psutil", "pycocotools", "setuptools", "wheel"),
        ],
    },
    entry_points={
        "console_scripts": [
            "zoo-ar = zoo_tools.cli:main",
            *(f"{node} = {node}.__main__:main" for node in NODES),
        ]
    },
)
