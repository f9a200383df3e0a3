# What the visitor reads. To edit or translate it, copy it and start with guide:=your.yaml.
# Whatever your copy leaves out is taken from here. Give a species a `name:` to rename it.
format: 1

words:
  standing: standing
  walking: walking
  running: running
  feeding: feeding
  resting: resting
  left: left
  right: right
  toward: toward
  away: away
  distance: "{} m away"

species:
  animal:
    name: Animal
  alpaca:
    facts:
      - Alpacas were bred from the wild vicuña in the Andes.
      - They are kept for their soft, warm fleece.
      - They hum to each other.
  anteater:
    facts:
      - Anteaters have no teeth.
      - A giant anteater's tongue is about 60 cm long.
      - Mothers carry their young on their backs.
  antelope:
    facts:
      - Antelopes keep their horns for life, unlike deer.
      - Most kinds live in Africa.
      - They chew the cud, as cows do.
  armadillo:
    facts:
      - The name is Spanish for "little armoured one".
      - Its armour is bone covered with horn.
      - Only three-banded armadillos can roll into a ball.
  baboon:
    facts:
      - Baboons are monkeys of Africa and Arabia.
      - They live in troops and groom each other to keep friends.
      - They store food in cheek pouches.
  badger:
    facts:
      - Badgers dig with long, strong front claws.
      - They are relatives of weasels and otters.
      - European badgers use the same burrows for generations.
  bear:
    facts:
      - There are eight species of bear.
      - Bears walk on the soles of their feet, as we do.
      - A newborn brown bear weighs about half a kilogram.
  bison:
    facts:
      - The bison is North America's heaviest land animal.
      - Its hump is muscle that helps it plough through snow.
      - It can run at about 55 km/h.
  boar:
    facts:
      - The wild boar is the ancestor of farm pigs.
      - Its piglets are striped.
      - It digs for food with its snout.
  buffalo:
    facts:
      - An African buffalo bull's horns meet in a shield called a boss.
      - Herds can be hundreds strong.
      - Mud baths keep buffalo cool and free of biting insects.
  camel:
    facts:
      - A camel's hump stores fat, not water.
      - Dromedaries have one hump, Bactrian camels two.
      - Camels can close their nostrils against sand.
  cat:
    facts:
      - House cats descend from the African wildcat.
      - Cats cannot taste sweetness.
      - They sleep for half the day or more.
  chimpanzee:
    facts:
      - Chimpanzees and bonobos are our closest living relatives.
      - They fish for termites with sticks.
      - They build a new nest in a tree most nights.
  cow:
    facts:
      - A cow's stomach has four chambers.
      - Cattle descend from the extinct aurochs.
      - They have no upper front teeth.
  deer:
    facts:
      - Deer shed their antlers and grow new ones each year.
      - Among reindeer, females have antlers too.
      - Many fawns are spotted for camouflage.
  dog:
    facts:
      - Dogs descend from wolves.
      - They were the first animals that people domesticated.
      - They cool down by panting.
  dolphin:
    facts:
      - Dolphins find prey by listening to the echoes of their clicks.
      - They sleep with half their brain at a time.
      - Each bottlenose dolphin has a whistle of its own.
  donkey:
    facts:
      - Donkeys descend from the African wild ass.
      - Their long ears help them keep cool.
      - A mule has a donkey father and a horse mother.
  duck:
    facts:
      - Ducks oil their feathers to keep them waterproof.
      - Among mallards, the loud quack is the female's.
      - Ducklings swim within a day or so of hatching.
  elephant:
    facts:
      - Elephants are the largest land animals.
      - They call to each other in rumbles too low for us to hear.
      - A pregnancy lasts about 22 months.
  flamingo:
    facts:
      - Flamingos are pink from pigments in their food.
      - They feed with their heads upside down.
      - Their chicks hatch grey or white.
  fox:
    facts:
      - Foxes belong to the dog family.
      - A red fox can hear a mouse under the snow.
      - Their pupils are upright slits, like a cat's.
  giraffe:
    facts:
      - Giraffes are the tallest animals, at up to about 5.5 m.
      - Their neck has seven bones, as ours does.
      - No two have the same pattern.
  goat:
    facts:
      - Goats have rectangular pupils.
      - They were domesticated about 10,000 years ago.
      - They would rather browse shrubs than graze.
  gorilla:
    facts:
      - Gorillas are the largest living primates.
      - A grown male is called a silverback.
      - They eat mostly leaves, stems and fruit.
  hare:
    facts:
      - Hares are born furry, with open eyes.
      - A young hare is called a leveret.
      - A brown hare can run at about 70 km/h.
  hippo:
    facts:
      - Whales and dolphins are the hippo's closest living relatives.
      - Its skin makes a reddish sunscreen.
      - It rests in water by day and grazes at night.
  horse:
    facts:
      - Horses can doze standing up.
      - Each hoof is a single toe.
      - They can see almost all the way around.
  hyena:
    facts:
      - Females lead spotted hyena clans.
      - Their jaws can crack large bones.
      - Hyenas are closer kin to cats than to dogs.
  jackal:
    facts:
      - Jackals belong to the dog family.
      - Pairs often stay together for life.
      - They hunt, scavenge and eat fruit.
  kangaroo:
    facts:
      - A newborn kangaroo is about the size of a bean.
      - It grows up in its mother's pouch.
      - At a slow walk, the tail works as a fifth leg.
  koala:
    facts:
      - Koalas are marsupials, not bears.
      - They eat almost nothing but eucalyptus leaves.
      - They sleep for up to 20 hours a day.
  leopard:
    facts:
      - A leopard's spots are called rosettes.
      - Leopards haul their prey up into trees.
      - A black leopard has spots too.
  lion:
    facts:
      - Lions live in families called prides.
      - Lionesses do most of the hunting.
      - A roar can carry for 8 km.
  manatee:
    facts:
      - Manatees are relatives of elephants.
      - They graze on water plants for hours each day.
      - New teeth replace worn ones all their lives.
  mongoose:
    facts:
      - Meerkats are a kind of mongoose.
      - Some mongooses resist snake venom.
      - Banded mongooses raise their pups together.
  okapi:
    facts:
      - The okapi is the giraffe's closest living relative.
      - It lives wild only in the Democratic Republic of the Congo.
      - It can wash its ears with its tongue.
  orangutan:
    facts:
      - The name means "person of the forest" in Malay.
      - Orangutans live wild only on Borneo and Sumatra.
      - The young stay with their mother for about eight years.
  otter:
    facts:
      - Sea otters have the densest fur of any animal.
      - They crack shellfish open on stones.
      - Otters close their ears and nostrils to dive.
  panda:
    facts:
      - Giant pandas eat almost nothing but bamboo.
      - They grip it with a wrist bone that works as a thumb.
      - They live wild only in China.
  pelican:
    facts:
      - A pelican uses its throat pouch as a fishing net.
      - It drains the water out before it swallows.
      - All four of its toes are webbed.
  penguin:
    facts:
      - Penguins swim with their wings.
      - Nearly all of them live south of the equator.
      - Emperor penguins can dive deeper than 500 m.
  pig:
    facts:
      - Pigs wallow in mud to keep cool.
      - They descend from the wild boar.
      - They can smell food under the ground.
  polar_bear:
    facts:
      - A polar bear's skin is black.
      - It hunts seals from the sea ice.
      - It can swim for days on end.
  porcupine:
    facts:
      - Porcupines are rodents.
      - Their quills are stiff hairs, and grow back.
      - They cannot shoot them.
  raccoon:
    facts:
      - Raccoons explore their food with very sensitive hands.
      - They come from North America.
      - They can climb down a tree head first.
  red_panda:
    facts:
      - Red pandas are not close relatives of giant pandas.
      - They eat mostly bamboo.
      - They wrap up in their tails to keep warm.
  rhino:
    facts:
      - A rhino's horn is keratin, like our fingernails.
      - There are five species.
      - A white rhino can weigh over two tonnes.
  sea_lion:
    facts:
      - Sea lions have ear flaps; true seals do not.
      - They can walk on all four flippers.
      - They swim with the front pair.
  seal:
    facts:
      - True seals have no ear flaps.
      - A layer of blubber keeps them warm.
      - Their whiskers feel the wake of a fish.
  sheep:
    facts:
      - Sheep recognise each other's faces.
      - They were among the first farm animals.
      - A split upper lip lets them graze close to the ground.
  snow_leopard:
    facts:
      - Snow leopards live in the high mountains of Asia.
      - They cannot roar.
      - Their tail is nearly as long as their body.
  squirrel:
    facts:
      - A squirrel's front teeth never stop growing.
      - Nuts that it buries and leaves can grow into trees.
      - Its tail helps it balance.
  tapir:
    facts:
      - Tapirs are relatives of horses and rhinos.
      - They grasp leaves with a short trunk.
      - Their calves have stripes and spots.
  tiger:
    facts:
      - Tigers are the largest cats.
      - No two have the same stripes.
      - They are strong swimmers.
  walrus:
    facts:
      - Both male and female walruses have tusks.
      - They use them to haul out onto ice.
      - They find clams with their whiskers.
  warthog:
    facts:
      - Warthogs often kneel to graze.
      - They run with their tails straight up.
      - They shelter in old aardvark burrows.
  wildebeest:
    facts:
      - Wildebeest are antelopes, also called gnus.
      - Great herds circle the Serengeti each year.
      - A calf can stand within minutes of birth.
  wolf:
    facts:
      - A wolf pack is usually a pair and their young.
      - Wolves howl to find each other and to claim land.
      - They are the largest wild members of the dog family.
  wombat:
    facts:
      - Wombats leave cube-shaped droppings.
      - Their pouch faces backwards.
      - They dig long burrows in Australia.
  yak:
    facts:
      - Yaks come from the Tibetan Plateau.
      - Large lungs help them in thin air.
      - They grunt rather than moo.
  zebra:
    facts:
      - No two zebras have the same stripes.
      - The stripes put off biting flies.
      - A foal can walk within an hour of birth.
