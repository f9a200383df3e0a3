"""Compiles vision_msgs and tf2_msgs with ROS's own generators, into a wheel."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.install import install

HERE = Path(__file__).resolve().parent


def build(name: str, prefix: Path, python_dir: str) -> None:
    """Build one package of messages and install it under `prefix`."""
    site = Path(str(distribution("ros-rclpy").locate_file("")))
    ros = site.parents[2]
    libraries = os.pathsep.join(map(str, [ros / "lib", *site.glob("ros_*.libs")]))
    paths = {"AMENT_PREFIX_PATH": ros, "CMAKE_PREFIX_PATH": ros, "LD_LIBRARY_PATH": libraries}
    environment = os.environ | {key: str(value) for key, value in paths.items()}
    with tempfile.TemporaryDirectory() as folder:
        source, work = Path(folder, name), Path(folder, "build")
        shutil.copytree(HERE / name, source)
        shutil.copy(HERE / "CMakeLists.txt", source)
        (source / "package.xml").write_text((HERE / "package.xml.in").read_text().format(name=name))
        options = {
            "PACKAGE": name,
            "BUILD_TESTING": "OFF",
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_INSTALL_PREFIX": prefix,
            "PYTHON_INSTALL_DIR": python_dir,
            "Python3_EXECUTABLE": sys.executable,
        }
        defines = [f"-D{key}={value}" for key, value in options.items()]
        for arguments in (
            ["-G", "Ninja", "-S", str(source), "-B", str(work), *defines],
            ["--build", str(work), "--target", "install"],
        ):
            subprocess.run(["cmake", *arguments], env=environment, check=True)


class InstallMessages(install):
    def run(self) -> None:
        super().run()
        python_dir = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
        for name in ("vision_msgs", "tf2_msgs"):
            build(name, Path(str(self.install_data)).resolve(), python_dir)


class CompiledDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(distclass=CompiledDistribution, cmdclass={"install": InstallMessages})
