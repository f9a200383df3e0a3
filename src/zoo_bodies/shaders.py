"""The zoo's GLSL. Light is computed per vertex, so a fragment costs one texture look-up."""

from typing import Any

import numpy as np

from zoo_ar.gl import GL, program

MAX_BONES = 48

SKINNING = f"""
layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec3 normal;
layout(location = 3) in vec2 bone;
layout(location = 4) in vec2 weight;
uniform mat3x4 bones[{MAX_BONES}];
mat3x4 skin() {{ return bones[int(bone.x)] * weight.x + bones[int(bone.y)] * weight.y; }}
"""

ANIMAL = (
    SKINNING
    + """
uniform mat4 view;
uniform vec3 sun, sunlight, ambient, bounce;
out vec2 at;
out vec3 light;
void main() {
    mat3x4 pose = skin();
    vec3 world = vec4(position, 1) * pose, facing = normalize(vec4(normal, 0) * pose);
    light = mix(bounce, ambient * 1.1, 0.5 + 0.5 * facing.z)
        + sunlight * smoothstep(-0.25, 1.0, dot(facing, sun));
    at = uv;
    gl_Position = view * vec4(world, 1);
    gl_ClipDistance[0] = world.z + 0.01;
}"""
)

SHADOW = (
    SKINNING
    + """
uniform mat4 view;
uniform vec3 sun;
void main() {
    vec3 world = vec4(position, 1) * skin();
    gl_Position = view * vec4(world.xy - sun.xy / sun.z * max(world.z, 0), 0, 1);
}"""
)

SCENERY = """
layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec4 tint;
uniform mat4 view;
uniform vec3 haze;
out vec2 at;
flat out vec3 light, veil;
void main() {
    at = uv;
    light = tint.rgb * (1 - tint.a);
    veil = haze * tint.a;
    gl_Position = view * vec4(position, 1);
}"""

DOME = """
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 uvq;
uniform mat4 view;
out vec3 at;
void main() { at = uvq; gl_Position = view * vec4(position, 1); }"""

SCREEN = """
layout(location = 0) in vec2 corner;
out vec2 at;
void main() { at = corner; gl_Position = vec4(2 * corner - 1, 0, 1); }"""

_FRAGMENT = "uniform sampler2D image; in vec2 at; out vec4 colour;\n"
PROJECTED = """
uniform sampler2D image;
in vec3 at;
out vec4 colour;
void main() { colour = textureProj(image, at); }"""
PLAIN = _FRAGMENT + "void main() { colour = texture(image, at); }"
LIT = (
    _FRAGMENT
    + """
in vec3 light;
void main() { colour = vec4(texture(image, at).rgb * light, 1); }"""
)
CUT_OUT = (
    _FRAGMENT
    + """
flat in vec3 light, veil;
void main() {
    vec4 texel = texture(image, at);
    colour = vec4(texel.rgb * light + veil * texel.a, texel.a);
}"""
)
DARK = "uniform float shadow; out vec4 colour; void main() { colour = vec4(0, 0, 0, shadow); }"

DEPTH_STEPS = 65536
"""To a metre. TRUTH writes depth into three bytes, low byte first, and a label into the fourth."""
TRUTH = (
    _FRAGMENT
    + f"""
uniform float label;
void main() {{
    if (texture(image, at).a < 0.5) discard;
    int depth = int(min({DEPTH_STEPS}.0 / gl_FragCoord.w, 16777215.0));
    colour = vec4(depth & 255, (depth >> 8) & 255, depth >> 16, label) / 255;
}}"""
)


class Shader:
    def __init__(self, vertex: str, fragment: str) -> None:
        self._program = program(vertex, fragment)
        self._locations: dict[str, int] = {}

    def use(self, **uniforms: Any) -> None:
        """Select the program and set floats, 3-vectors, 4 x 4 matrices or stacks of bones."""
        GL.glUseProgram(self._program)
        for name, given in uniforms.items():
            if name not in self._locations:
                self._locations[name] = GL.glGetUniformLocation(self._program, name)
            location = self._locations[name]
            value: Any = np.asarray(given, np.float32)
            if value.ndim == 0:
                GL.glUniform1f(location, float(value))
            elif value.ndim == 1:
                GL.glUniform3f(location, *value)
            elif value.ndim == 2:
                GL.glUniformMatrix4fv(location, 1, True, value)
            else:
                GL.glUniformMatrix3x4fv(location, len(value), False, value[:, :3].copy())
