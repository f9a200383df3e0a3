"""The species that the zoo can keep."""

from zoo_bodies.species.elephant import ELEPHANT
from zoo_bodies.species.giraffe import GIRAFFE
from zoo_bodies.species.zebra import ZEBRA

SPECIES = {"elephant": ELEPHANT, "giraffe": GIRAFFE, "zebra": ZEBRA}
