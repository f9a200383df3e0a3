"""The two networks and the detector's loss, in PyTorch."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

BACKBONE = "mobilenetv3_large_100.ra_in1k"
FEATURE_BACKBONE = "tf_efficientnet_b0.ns_jft_in1k"
CANDIDATES = 10
"""How many cells learn each animal."""
ANIMALS = 398
FAMILIAR = (
    *((51, 51), (97, 98), (101, 101), (104, 106), (130, 130), (144, 145), (147, 274), (276, 285)),
    *((288, 292), (294, 298), (330, 332), (334, 335), (339, 355), (360, 360), (362, 363)),
    *((365, 367), (372, 372), (385, 388)),
)
"""Of ImageNet's first 398 classes, the runs that are one of the 62 species, or pass for one."""


def half_precision() -> torch.autocast:
    """Computes in bfloat16 on processors that have it, which is several times faster."""
    return torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported())


class FullPrecision(nn.Module):
    """For depthwise layers that stride or are large: their bfloat16 gradients are very slow."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, values: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return self.layer(values.float()).to(values.dtype)


class Normalise(nn.Module):
    """From a batch of BGR bytes, as OpenCV holds them, to what an ImageNet backbone expects."""

    def __init__(self) -> None:
        super().__init__()
        mean, std = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
        self.mix = nn.Conv2d(3, 3, 1).requires_grad_(False)
        self.mix.weight.copy_((torch.eye(3).flip(1) / (255 * std[:, None]))[..., None, None])
        self.mix.bias = nn.Parameter(-mean / std, requires_grad=False)

    def forward(self, images: Tensor) -> Tensor:
        return self.mix(images.float().permute(0, 3, 1, 2))


def _conv(inputs: int, outputs: int, size: int) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class DetectorNetwork(nn.Module):
    """Predicts a score and a box at every cell of stride 8 (small animals) and stride 16."""

    def __init__(self) -> None:
        super().__init__()
        backbone = timm.create_model(BACKBONE, pretrained=True)
        stem = [Normalise(), backbone.conv_stem, backbone.bn1]
        self.frozen = nn.Sequential(*stem, *backbone.blocks[:3]).requires_grad_(False)
        self.tuned = nn.ModuleList([backbone.blocks[3:5], backbone.blocks[5]])
        for block in (block for stage in backbone.blocks[3:6] for block in stage):
            if block.conv_dw.stride != (1, 1) or block.conv_dw.kernel_size != (3, 3):
                block.conv_dw = FullPrecision(block.conv_dw)
        self.coarse = nn.Sequential(_conv(160, 128, 1), _conv(128, 96, 3))
        self.middle_in = _conv(112, 96, 1)
        self.middle = nn.Sequential(_conv(96, 96, 3), _conv(96, 96, 3))
        self.middle_out = nn.Sequential(_conv(96, 96, 3), nn.Conv2d(96, 5, 1))
        self.fine_in, self.fine_context = _conv(40, 48, 1), _conv(96, 48, 1)
        self.fine_out = nn.Sequential(_conv(48, 48, 3), _conv(48, 32, 3), nn.Conv2d(32, 5, 1))
        for last, reach in ((self.middle_out[-1], 1.2), (self.fine_out[-1], 0.5)):
            nn.init.normal_(last.weight, std=0.01)
            last.bias = nn.Parameter(torch.tensor([-4.5, reach, reach, reach, reach]))

    def train(self, mode: bool = True) -> "DetectorNetwork":
        """The backbone's batch statistics stay those of ImageNet."""
        super().train(mode)
        self.frozen.eval()
        self.tuned.eval()
        return self

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Per cell: the score's logit, the box, and the cell's own x, y and stride."""
        stride8 = self.frozen(images)
        stride16 = self.tuned[0](stride8)
        coarse = functional.interpolate(self.coarse(self.tuned[1](stride16)), scale_factor=2.0)
        middle = self.middle_in(stride16) + coarse
        middle = middle + self.middle(middle)
        context = functional.interpolate(self.fine_context(middle), scale_factor=2.0)
        levels = {8: self.fine_out(self.fine_in(stride8) + context), 16: self.middle_out(middle)}
        raw = torch.cat([level.flatten(2) for level in levels.values()], 2).transpose(1, 2).float()
        cells = torch.cat([_cells(level, stride) for stride, level in levels.items()])
        reach = raw[..., 1:].clamp(max=5).exp() * cells[:, 2:]
        boxes = torch.cat([cells[:, :2] - reach[..., :2], cells[:, :2] + reach[..., 2:]], -1)
        return raw[..., 0], boxes, cells


def _cells(level: Tensor, stride: int) -> Tensor:
    rows, columns = (torch.arange(count).float() + 0.5 for count in level.shape[2:])
    y, x = torch.meshgrid(rows, columns, indexing="ij")
    return torch.stack([x, y, torch.ones_like(x)], -1).reshape(-1, 3) * stride


class FeatureNetwork(nn.Module):
    """An untouched backbone: the 1,280 features that ImageNet's classifier reads, then the pose.

    The pose is an earlier layer in three rows, with the middle apart from both sides together.
    Last comes the classifier's probability for animals that are unlike any of our species.
    """

    def __init__(self) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.backbone = timm.create_model(FEATURE_BACKBONE, pretrained=True)
        familiar = {index for first, last in FAMILIAR for index in range(first, last + 1)}
        self.strangers = torch.tensor([i < ANIMALS and i not in familiar for i in range(1000)])

    def forward(self, images: Tensor) -> Tensor:
        backbone = self.backbone
        parts = backbone.blocks[:6](backbone.bn1(backbone.conv_stem(self.normalise(images))))
        identity = backbone.bn2(backbone.conv_head(backbone.blocks[6](parts))).mean((2, 3))
        grid = functional.avg_pool2d(parts, 3, 2)
        pose = torch.cat([(grid[..., 0] + grid[..., 2]) / 2, grid[..., 1]], 1).flatten(1)
        strange = (backbone.classifier(identity).softmax(1) * self.strangers).sum(1, keepdim=True)
        return torch.cat([identity, pose, strange], 1)


class ExportedDetector(nn.Module):
    """The network as shipped: one image in, rows of x0, y0, x1, y1, score out."""

    def __init__(self, network: DetectorNetwork, slope: float = 1.0, shift: float = 0.0) -> None:
        super().__init__()
        self.network, self.slope, self.shift = network, slope, shift

    def forward(self, images: Tensor) -> Tensor:
        logits, boxes, _ = self.network(images)
        scores = (logits * self.slope + self.shift).sigmoid()
        return torch.cat([boxes, scores[..., None]], -1)


def _overlaps(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU, broadcast."""
    low, high = torch.maximum(first, second), torch.minimum(first, second)
    shared = (high[..., 2:] - low[..., :2]).clamp(min=0).prod(-1)
    hull = (low[..., 2:] - high[..., :2]).prod(-1)
    union = sum((box[..., 2:] - box[..., :2]).prod(-1) for box in (first, second)) - shared
    return shared / union, shared / union - (hull - union) / hull


def _inside(cells: Tensor, boxes: Tensor) -> Tensor:
    """Boxes x cells. Every box counts as at least 9 pixels wide, so that it holds a cell."""
    centre, half = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    return ((cells[:, :2] - centre[:, None]).abs() < half.clamp(min=4.5)[:, None]).all(-1)


@torch.no_grad()
def _assign(scores: Tensor, boxes: Tensor, cells: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """Task-aligned assignment: each cell's target score, and the box it should predict."""
    if not len(truth):
        return torch.zeros_like(scores), boxes
    size = (truth[:, 2:] - truth[:, :2]).prod(-1).sqrt()[:, None]
    allowed = _inside(cells, truth) & torch.where(cells[:, 2] == 8, size < 56, size > 24)
    overlap = _overlaps(truth[:, None], boxes)[0] * allowed
    fit = scores.sqrt() * overlap**4
    chosen = (fit >= fit.topk(CANDIDATES).values[:, -1:]) & (fit > 0)
    owner = (overlap * chosen).argmax(0)
    fit = fit * chosen * (torch.arange(len(truth))[:, None] == owner)
    quality = (fit / fit.amax(1, keepdim=True).clamp(min=1e-20)).sqrt()
    return (quality * overlap.amax(1, keepdim=True)).amax(0), truth[owner]


def detection_loss(
    output: tuple[Tensor, Tensor, Tensor], truths: list[Tensor], ignored: list[Tensor]
) -> Tensor:
    """Quality focal loss on the scores plus GIoU loss on the boxes."""
    logits, boxes, cells = output
    scores = logits.sigmoid()
    assigned = [_assign(s, b, cells, t) for s, b, t in zip(scores, boxes, truths, strict=True)]
    targets, target_boxes = (torch.stack(part) for part in zip(*assigned, strict=True))
    positive = targets > 0
    counted = positive | ~torch.stack([_inside(cells, regions).any(0) for regions in ignored])
    entropy = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    score_loss = (entropy * (scores - targets) ** 2 * counted).sum()
    giou = _overlaps(boxes[positive], target_boxes[positive])[1]
    box_loss = ((1 - giou) * targets[positive]).sum()
    return (2 * score_loss + 2 * box_loss) / targets.sum().clamp(min=10)
