from zoo_ar.ros.process import run


def main() -> None:
    run("bag_recorder.node:BagRecorder")


if __name__ == "__main__":
    main()
