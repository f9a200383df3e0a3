from zoo_ar.ros.process import run


def main() -> None:
    run("hmd_driver.node:HmdDriver")


if __name__ == "__main__":
    main()
