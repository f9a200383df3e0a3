"""GLSL for the silhouette likelihood. A pixel's 32 bits hold the silhouettes of 32 poses."""

BATCH = 32
BLOCK = (16, 15)
"""The width and height of the pixels that one fragment counts. A byte must hold their number."""

SKIN_AND_PROJECT = """
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 binding;  // Two bones, and their weights.
uniform sampler2D transforms;  // A row for each pose, three texels for each bone.
uniform int first;
uniform mat4x3 from_room;
uniform mat3x2 to_clip;
uniform float reach, k[12];
flat out uint bit;

vec3 moved(float bone) {
    ivec2 at = ivec2(3 * int(bone), first + gl_InstanceID);
    return position * mat3x4(
        texelFetch(transforms, at, 0),
        texelFetch(transforms, at + ivec2(1, 0), 0),
        texelFetch(transforms, at + ivec2(2, 0), 0));
}

vec2 distorted(vec3 point) {
#ifdef FISHEYE
    float aside = max(length(point.xy), 1e-6), angle = atan(aside, point.z), a2 = angle * angle;
    return point.xy * angle / aside * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3]))));
#else
    vec2 p = point.xy / point.z;
    float r2 = dot(p, p);
    float radial = (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4])))
        / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));
    vec2 tangent = vec2(k[3], k[2]), prism = vec2(k[8], k[10]) + r2 * vec2(k[9], k[11]);
    return p * (radial + 2 * dot(tangent, p)) + r2 * (tangent + prism);
#endif
}

void main() {
    vec3 p = from_room * vec4(binding.z * moved(binding.x) + binding.w * moved(binding.y), 1);
    // A vertex out of reach goes so far behind the far plane that its triangles are clipped away.
    gl_Position = p.z > reach * length(p)
        ? vec4(to_clip * vec3(distorted(p), 1), 0, 1) : vec4(0, 0, 1e6, 1);
    bit = 1u << gl_InstanceID;
}
"""

SET_BIT = """
flat in uint bit;
out uint bits;
void main() { bits = bit; }
"""

COVER_VIEWPORT = """
void main() { gl_Position = vec4(4 * (gl_VertexID & 1) - 1, 2 * (gl_VertexID & 2) - 1, 0, 1); }
"""

COUNT = f"""
const ivec2 BLOCK = ivec2{BLOCK};
uniform usampler2D drawn, observed;
uniform ivec3 origin;  // The canvas's corner in the observed image, and the first row to write.
// Byte b of word w counts pose 8 b + w. Eight words count its pixels, eight more its overlap.
layout(location = 0) out uvec4 counts[4];

void main() {{
    uvec4 low = uvec4(0), high = low, low_inside = low, high_inside = low;
    for (int y = 0; y < BLOCK.y; y++) for (int x = 0; x < BLOCK.x; x++) {{
        ivec2 at = (ivec2(gl_FragCoord.xy) - ivec2(0, origin.z)) * BLOCK + ivec2(x, y);
        uvec4 bits = uvec4(texelFetch(drawn, at, 0).r) >> uvec4(0, 1, 2, 3);
        uint inside = texelFetch(observed, origin.xy + at, 0).r * 0x01010101u;
        low += bits & 0x01010101u;
        high += (bits >> 4) & 0x01010101u;
        low_inside += bits & inside;
        high_inside += (bits >> 4) & inside;
    }}
    counts = uvec4[](low, high, low_inside, high_inside);
}}
"""
