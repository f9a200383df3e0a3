"""Draws a zoo for a stereo pair of eyes.

Multisampling a whole frame is too slow in software. The scenery's edges are smooth already, being
in its textures, so only the animals are drawn at twice the size, each into a layer. Cards and
layers are then laid over the landscape from far to near.
"""

import cv2
import numpy as np

from zoo_ar.camera import Camera
from zoo_ar.gl import GL, Framebuffer, OffscreenContext
from zoo_ar.pose import Pose
from zoo_ar.values import Array
from zoo_bodies import shaders
from zoo_bodies.body import Body
from zoo_bodies.gpu import Geometry, Texture
from zoo_bodies.landscape import ROWS, UPWARD, dome
from zoo_bodies.resident import State
from zoo_bodies.shaders import Shader
from zoo_bodies.sprites import sheet
from zoo_bodies.truth import Sighting, Truth, direction, measure
from zoo_bodies.zoo import Zoo

NEAR, FAR = 0.2, 400.0
QUAD = np.array([[0, 1, 2], [0, 2, 3]])


class _Model:
    """A body, uploaded."""

    def __init__(self, body: Body) -> None:
        self.body = body
        self.coat = Texture(body.texture, GL.GL_LINEAR_MIPMAP_NEAREST)
        self.mesh, self.coarse = (
            Geometry([m.positions, m.uvs, m.normals, m.bones, m.weights], m.triangles)
            for m in (body.mesh, body.coarse)
        )

    def release(self) -> None:
        for resource in (self.coat, self.mesh, self.coarse):
            resource.release()


class ZooRenderer:
    """Has its own GL context, so use it from one thread. Assign to `zoo` to change the scene."""

    def __init__(self, zoo: Zoo, camera: Camera, baseline: float) -> None:
        if camera.distorted:
            raise ValueError("The simulated zoo needs a camera without distortion.")
        self.camera, self.baseline = camera, baseline
        self._context = OffscreenContext()
        self._frame = Framebuffer(camera.width, camera.height)
        self._labels = Framebuffer(camera.width, camera.height, depth=True)
        self._layer = Framebuffer(2 * camera.width, 2 * camera.height, depth=True)
        blank = np.zeros((self._layer.height, self._layer.width, 4), np.uint8)
        self._layer_image = Texture(blank, GL.GL_LINEAR)
        GL.glFramebufferTexture(
            GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, self._layer_image.handle, 0
        )
        GL.glBlendFunc(GL.GL_ONE, GL.GL_ONE_MINUS_SRC_ALPHA)
        GL.glFrontFace(GL.GL_CW)
        self._backdrop = Shader(shaders.DOME, shaders.PROJECTED)
        self._cut_out = Shader(shaders.SCENERY, shaders.CUT_OUT)
        self._animal = Shader(shaders.ANIMAL, shaders.LIT)
        self._shadow = Shader(shaders.SHADOW, shaders.DARK)
        self._paste = Shader(shaders.SCREEN, shaders.PLAIN)
        self._scenery_truth = Shader(shaders.SCENERY, shaders.TRUTH)
        self._animal_truth = Shader(shaders.ANIMAL, shaders.TRUTH)
        vertices, triangles = dome()
        self._dome = Geometry([vertices[:, :3], vertices[:, 3:]], triangles)
        self._screen = Geometry([np.array([[0, 0], [1, 0], [1, 1], [0, 1]])], QUAD)
        self._sprites = Texture(sheet(), GL.GL_LINEAR_MIPMAP_NEAREST)
        self._load(zoo)

    @property
    def zoo(self) -> Zoo:
        return self._zoo

    @zoo.setter
    def zoo(self, zoo: Zoo) -> None:
        self._context.activate()
        self._panorama.release()
        self._cards.release()
        for model in self._models:
            model.release()
        self._load(zoo)

    def _load(self, zoo: Zoo) -> None:
        self._zoo, land = zoo, zoo.landscape
        self._models = [_Model(resident.body) for resident in zoo.residents]
        shrunk = self.camera.matrix[0, 0] < 0.8 * ROWS / UPWARD
        minify = GL.GL_LINEAR_MIPMAP_LINEAR if shrunk else GL.GL_LINEAR
        self._panorama = Texture(land.panorama(), minify)
        quads = zoo.scenery.vertices
        triangles = (4 * np.arange(len(quads))[:, None, None] + QUAD).reshape(-1, 3)
        self._cards = Geometry(np.split(quads.reshape(-1, 9), [3, 5], axis=1), triangles)
        bounce = land.daylight * (0.14 + 0.2 * np.add(land.grass, land.soil))
        self._animal.use(sun=land.sun, sunlight=land.sunlight, ambient=land.ambient, bounce=bounce)
        self._shadow.use(sun=land.sun, shadow=land.shadow)
        self._cut_out.use(haze=land.haze)

    def render(self, t: float, pose: Pose) -> tuple[Array, Array]:
        """The left and right images, BGR."""
        self._context.activate()
        states = [resident.state(t) for resident in self._zoo.residents]
        animals = [
            (model, state, self._extent(model.body.hull(state.bones)))
            for model, state in zip(self._models, states, strict=True)
        ]
        animals.sort(key=lambda animal: -float(np.linalg.norm(animal[1].position)))
        left, right = (self._eye(self._view(pose, x), animals) for x in (0.0, self.baseline))
        return left, right

    def truth(self, t: float, pose: Pose) -> Truth:
        """What the left image shows."""
        self._context.activate()
        states = [resident.state(t) for resident in self._zoo.residents]
        pixels = self._label(self._view(pose, 0.0), states)
        depth = (pixels.view("<u4")[..., 0] & 0xFFFFFF).astype(np.float32) / shaders.DEPTH_STEPS
        animals = []
        for i, (resident, state) in enumerate(zip(self._zoo.residents, states, strict=True)):
            mask = pixels[..., 3] == i + 1
            if mask.any():
                box, z, distance = measure(mask, depth, self.camera)
                way = direction(state, pose.position)
                animals.append(
                    Sighting(i, resident.species, box, mask, z, distance, state.action, way)
                )
        return Truth(depth, animals)

    def _view(self, pose: Pose, offset: float) -> Array:
        """From the world to clip space, for an eye `offset` metres to the right."""
        extrinsic = np.eye(4)
        extrinsic[:3, :3] = pose.optical.T
        extrinsic[:3, 3] = -pose.position @ pose.optical - (offset, 0, 0)
        width, height = self.camera.width, self.camera.height
        to_clip = np.array([[2 / width, 0, 1 / width - 1], [0, 2 / height, 1 / height - 1]])
        projection = np.zeros((4, 4))
        projection[:2, :3] = to_clip @ self.camera.matrix
        projection[2, 2:] = np.array([FAR + NEAR, -2 * FAR * NEAR]) / (FAR - NEAR)
        projection[3, 2] = 1
        return projection @ extrinsic

    def _extent(self, hull: Array) -> Array:
        """Homogeneous points around an animal and its shadow."""
        sun = np.array(self._zoo.landscape.sun)
        points = np.vstack([hull, hull - sun / sun[2] * np.maximum(hull[:, 2:], 0)])
        return np.column_stack([points[:, :2], np.maximum(points[:, 2], 0), np.ones(len(points))])

    def _window(self, view: Array, extent: Array) -> Array | None:
        """x, y, width and height of the pixels that `extent` may cover, if there are any."""
        clip, size = view @ extent.T, np.array([self.camera.width, self.camera.height])
        if clip[3].max() < NEAR:
            return None
        if clip[3].min() < NEAR:
            return np.array([0, 0, *size])
        pixels = (clip[:2] / clip[3] + 1) / 2 * size[:, None]
        low, high = np.clip([pixels.min(1) - 1, pixels.max(1) + 2], 0, size).astype(int)
        return np.concatenate([low, high - low]) if (high > low).all() else None

    def _eye(self, view: Array, animals: list[tuple[_Model, State, Array]]) -> Array:
        self._frame.bind()
        self._backdrop.use(view=view)
        self._panorama.bind()
        self._dome.draw()
        drawn = 0
        for model, state, extent in animals:
            window = self._window(view, extent)
            if window is not None:
                behind = int(np.sum(self._zoo.scenery.distances > np.linalg.norm(state.position)))
                self._draw_cards(view, 2 * drawn, 2 * behind)
                self._draw_animal(view, model, state, window)
                drawn = behind
        self._draw_cards(view, 2 * drawn, None)
        GL.glDisable(GL.GL_BLEND)
        return cv2.cvtColor(self._frame.read(), cv2.COLOR_RGBA2BGR)

    def _draw_cards(self, view: Array, start: int, stop: int | None) -> None:
        GL.glEnable(GL.GL_BLEND)
        self._cut_out.use(view=view)
        self._sprites.bind()
        self._cards.draw(start, stop)

    def _draw_animal(self, view: Array, model: _Model, state: State, window: Array) -> None:
        self._layer.bind()
        GL.glDisable(GL.GL_BLEND)
        GL.glEnable(GL.GL_SCISSOR_TEST)
        GL.glScissor(*(2 * window).tolist())
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)
        GL.glEnable(GL.GL_CULL_FACE)
        self._shadow.use(view=view, bones=state.bones)
        model.coarse.draw()
        GL.glEnable(GL.GL_DEPTH_TEST)
        GL.glEnable(GL.GL_CLIP_DISTANCE0)
        self._animal.use(view=view, bones=state.bones)
        model.coat.bind()
        model.mesh.draw()
        for switch in (GL.GL_DEPTH_TEST, GL.GL_CULL_FACE, GL.GL_CLIP_DISTANCE0):
            GL.glDisable(switch)

        self._frame.bind()
        GL.glScissor(*window.tolist())
        GL.glEnable(GL.GL_BLEND)
        self._paste.use()
        self._layer_image.bind()
        self._screen.draw()
        GL.glDisable(GL.GL_SCISSOR_TEST)

    def _label(self, view: Array, states: list[State]) -> Array:
        """Depth and resident number per pixel, as shaders.TRUTH packs them."""
        self._labels.bind()
        GL.glEnable(GL.GL_DEPTH_TEST)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)
        self._scenery_truth.use(view=view, label=0)
        for texture, geometry in ((self._panorama, self._dome), (self._sprites, self._cards)):
            texture.bind()
            geometry.draw()
        for i, (model, state) in enumerate(zip(self._models, states, strict=True)):
            self._animal_truth.use(view=view, bones=state.bones, label=i + 1)
            model.coat.bind()
            model.mesh.draw()
        GL.glDisable(GL.GL_DEPTH_TEST)
        return self._labels.read()
