import datetime

from fewest.v1 import values_pb2 as _values_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Flow(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FLOW_UNSPECIFIED: _ClassVar[Flow]
    FLOW_WINS: _ClassVar[Flow]
    FLOW_MARGINS: _ClassVar[Flow]

class Weighting(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    WEIGHTING_UNSPECIFIED: _ClassVar[Weighting]
    WEIGHTING_GAMES: _ClassVar[Weighting]
    WEIGHTING_PAIRS: _ClassVar[Weighting]
FLOW_UNSPECIFIED: Flow
FLOW_WINS: Flow
FLOW_MARGINS: Flow
WEIGHTING_UNSPECIFIED: Weighting
WEIGHTING_GAMES: Weighting
WEIGHTING_PAIRS: Weighting

class HodgeOptions(_message.Message):
    __slots__ = ("time_limit", "flow", "weighting", "latest", "split", "cycles")
    TIME_LIMIT_FIELD_NUMBER: _ClassVar[int]
    FLOW_FIELD_NUMBER: _ClassVar[int]
    WEIGHTING_FIELD_NUMBER: _ClassVar[int]
    LATEST_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    CYCLES_FIELD_NUMBER: _ClassVar[int]
    time_limit: _duration_pb2.Duration
    flow: Flow
    weighting: Weighting
    latest: bool
    split: bool
    cycles: int
    def __init__(self, time_limit: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., flow: _Optional[_Union[Flow, str]] = ..., weighting: _Optional[_Union[Weighting, str]] = ..., latest: _Optional[bool] = ..., split: _Optional[bool] = ..., cycles: _Optional[int] = ...) -> None: ...

class DecomposeResponse(_message.Message):
    __slots__ = ("ranking", "scores", "norms", "shares", "pairs", "triangles", "cyclic_triangles", "worst_cycles", "split_error", "warnings")
    RANKING_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    NORMS_FIELD_NUMBER: _ClassVar[int]
    SHARES_FIELD_NUMBER: _ClassVar[int]
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    TRIANGLES_FIELD_NUMBER: _ClassVar[int]
    CYCLIC_TRIANGLES_FIELD_NUMBER: _ClassVar[int]
    WORST_CYCLES_FIELD_NUMBER: _ClassVar[int]
    SPLIT_ERROR_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    ranking: _containers.RepeatedScalarFieldContainer[str]
    scores: _values_pb2.Scores
    norms: HodgeParts
    shares: HodgeParts
    pairs: int
    triangles: int
    cyclic_triangles: int
    worst_cycles: _containers.RepeatedCompositeFieldContainer[Cycle]
    split_error: float
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, ranking: _Optional[_Iterable[str]] = ..., scores: _Optional[_Union[_values_pb2.Scores, _Mapping]] = ..., norms: _Optional[_Union[HodgeParts, _Mapping]] = ..., shares: _Optional[_Union[HodgeParts, _Mapping]] = ..., pairs: _Optional[int] = ..., triangles: _Optional[int] = ..., cyclic_triangles: _Optional[int] = ..., worst_cycles: _Optional[_Iterable[_Union[Cycle, _Mapping]]] = ..., split_error: _Optional[float] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class HodgeParts(_message.Message):
    __slots__ = ("total", "gradient", "cyclic", "curl", "harmonic")
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    GRADIENT_FIELD_NUMBER: _ClassVar[int]
    CYCLIC_FIELD_NUMBER: _ClassVar[int]
    CURL_FIELD_NUMBER: _ClassVar[int]
    HARMONIC_FIELD_NUMBER: _ClassVar[int]
    total: float
    gradient: float
    cyclic: float
    curl: float
    harmonic: float
    def __init__(self, total: _Optional[float] = ..., gradient: _Optional[float] = ..., cyclic: _Optional[float] = ..., curl: _Optional[float] = ..., harmonic: _Optional[float] = ...) -> None: ...

class Cycle(_message.Message):
    __slots__ = ("items", "flow")
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    FLOW_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedScalarFieldContainer[str]
    flow: float
    def __init__(self, items: _Optional[_Iterable[str]] = ..., flow: _Optional[float] = ...) -> None: ...
