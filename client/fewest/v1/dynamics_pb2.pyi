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

class ScoreFunction(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SCORE_FUNCTION_UNSPECIFIED: _ClassVar[ScoreFunction]
    SCORE_FUNCTION_ROOT_DEGREE: _ClassVar[ScoreFunction]
    SCORE_FUNCTION_PAGERANK: _ClassVar[ScoreFunction]
    SCORE_FUNCTION_SPRINGRANK: _ClassVar[ScoreFunction]

class InitialState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    INITIAL_STATE_UNSPECIFIED: _ClassVar[InitialState]
    INITIAL_STATE_FIRST_PERIOD: _ClassVar[InitialState]
    INITIAL_STATE_PUBLISHED: _ClassVar[InitialState]
SCORE_FUNCTION_UNSPECIFIED: ScoreFunction
SCORE_FUNCTION_ROOT_DEGREE: ScoreFunction
SCORE_FUNCTION_PAGERANK: ScoreFunction
SCORE_FUNCTION_SPRINGRANK: ScoreFunction
INITIAL_STATE_UNSPECIFIED: InitialState
INITIAL_STATE_FIRST_PERIOD: InitialState
INITIAL_STATE_PUBLISHED: InitialState

class FitOptions(_message.Message):
    __slots__ = ("time_limit", "damping", "alpha", "pagerank_smoothing", "springrank_smoothing", "scores", "initial", "snapshots")
    TIME_LIMIT_FIELD_NUMBER: _ClassVar[int]
    DAMPING_FIELD_NUMBER: _ClassVar[int]
    ALPHA_FIELD_NUMBER: _ClassVar[int]
    PAGERANK_SMOOTHING_FIELD_NUMBER: _ClassVar[int]
    SPRINGRANK_SMOOTHING_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    INITIAL_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOTS_FIELD_NUMBER: _ClassVar[int]
    time_limit: _duration_pb2.Duration
    damping: float
    alpha: float
    pagerank_smoothing: float
    springrank_smoothing: float
    scores: _containers.RepeatedScalarFieldContainer[ScoreFunction]
    initial: InitialState
    snapshots: int
    def __init__(self, time_limit: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., damping: _Optional[float] = ..., alpha: _Optional[float] = ..., pagerank_smoothing: _Optional[float] = ..., springrank_smoothing: _Optional[float] = ..., scores: _Optional[_Iterable[_Union[ScoreFunction, str]]] = ..., initial: _Optional[_Union[InitialState, str]] = ..., snapshots: _Optional[int] = ...) -> None: ...

class SimulateOptions(_message.Message):
    __slots__ = ("time_limit", "damping", "alpha", "pagerank_smoothing", "springrank_smoothing", "score", "items", "periods", "endorsements", "memory", "prestige", "proximity", "seed", "snapshots")
    TIME_LIMIT_FIELD_NUMBER: _ClassVar[int]
    DAMPING_FIELD_NUMBER: _ClassVar[int]
    ALPHA_FIELD_NUMBER: _ClassVar[int]
    PAGERANK_SMOOTHING_FIELD_NUMBER: _ClassVar[int]
    SPRINGRANK_SMOOTHING_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    PERIODS_FIELD_NUMBER: _ClassVar[int]
    ENDORSEMENTS_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    PRESTIGE_FIELD_NUMBER: _ClassVar[int]
    PROXIMITY_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOTS_FIELD_NUMBER: _ClassVar[int]
    time_limit: _duration_pb2.Duration
    damping: float
    alpha: float
    pagerank_smoothing: float
    springrank_smoothing: float
    score: ScoreFunction
    items: int
    periods: int
    endorsements: int
    memory: float
    prestige: float
    proximity: float
    seed: int
    snapshots: int
    def __init__(self, time_limit: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., damping: _Optional[float] = ..., alpha: _Optional[float] = ..., pagerank_smoothing: _Optional[float] = ..., springrank_smoothing: _Optional[float] = ..., score: _Optional[_Union[ScoreFunction, str]] = ..., items: _Optional[int] = ..., periods: _Optional[int] = ..., endorsements: _Optional[int] = ..., memory: _Optional[float] = ..., prestige: _Optional[float] = ..., proximity: _Optional[float] = ..., seed: _Optional[int] = ..., snapshots: _Optional[int] = ...) -> None: ...

class PackedPeriods(_message.Message):
    __slots__ = ("period_of_game",)
    PERIOD_OF_GAME_FIELD_NUMBER: _ClassVar[int]
    period_of_game: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, period_of_game: _Optional[_Iterable[int]] = ...) -> None: ...

class FitDynamicsResponse(_message.Message):
    __slots__ = ("fits", "best", "items", "periods", "endorsements", "likelihood_constant", "snapshots", "warnings")
    FITS_FIELD_NUMBER: _ClassVar[int]
    BEST_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    PERIODS_FIELD_NUMBER: _ClassVar[int]
    ENDORSEMENTS_FIELD_NUMBER: _ClassVar[int]
    LIKELIHOOD_CONSTANT_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOTS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    fits: _containers.RepeatedCompositeFieldContainer[DynamicsFit]
    best: str
    items: _containers.RepeatedScalarFieldContainer[str]
    periods: int
    endorsements: float
    likelihood_constant: float
    snapshots: _containers.RepeatedCompositeFieldContainer[Snapshot]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, fits: _Optional[_Iterable[_Union[DynamicsFit, _Mapping]]] = ..., best: _Optional[str] = ..., items: _Optional[_Iterable[str]] = ..., periods: _Optional[int] = ..., endorsements: _Optional[float] = ..., likelihood_constant: _Optional[float] = ..., snapshots: _Optional[_Iterable[_Union[Snapshot, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class DynamicsFit(_message.Message):
    __slots__ = ("name", "memory", "prestige", "proximity", "log_likelihood", "standard_errors", "half_life", "critical_prestige", "equality_stable", "parameters")
    NAME_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    PRESTIGE_FIELD_NUMBER: _ClassVar[int]
    PROXIMITY_FIELD_NUMBER: _ClassVar[int]
    LOG_LIKELIHOOD_FIELD_NUMBER: _ClassVar[int]
    STANDARD_ERRORS_FIELD_NUMBER: _ClassVar[int]
    HALF_LIFE_FIELD_NUMBER: _ClassVar[int]
    CRITICAL_PRESTIGE_FIELD_NUMBER: _ClassVar[int]
    EQUALITY_STABLE_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    name: str
    memory: float
    prestige: float
    proximity: float
    log_likelihood: float
    standard_errors: _values_pb2.Scores
    half_life: float
    critical_prestige: float
    equality_stable: bool
    parameters: _values_pb2.Scores
    def __init__(self, name: _Optional[str] = ..., memory: _Optional[float] = ..., prestige: _Optional[float] = ..., proximity: _Optional[float] = ..., log_likelihood: _Optional[float] = ..., standard_errors: _Optional[_Union[_values_pb2.Scores, _Mapping]] = ..., half_life: _Optional[float] = ..., critical_prestige: _Optional[float] = ..., equality_stable: _Optional[bool] = ..., parameters: _Optional[_Union[_values_pb2.Scores, _Mapping]] = ...) -> None: ...

class Snapshot(_message.Message):
    __slots__ = ("period", "scores", "ranks")
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    RANKS_FIELD_NUMBER: _ClassVar[int]
    period: str
    scores: _containers.RepeatedScalarFieldContainer[float]
    ranks: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, period: _Optional[str] = ..., scores: _Optional[_Iterable[float]] = ..., ranks: _Optional[_Iterable[int]] = ...) -> None: ...

class SimulateDynamicsResponse(_message.Message):
    __slots__ = ("items", "periods", "ranking", "scores", "shares", "critical_prestige", "equality_stable", "parameters", "snapshots", "endorsements", "warnings")
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    PERIODS_FIELD_NUMBER: _ClassVar[int]
    RANKING_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    SHARES_FIELD_NUMBER: _ClassVar[int]
    CRITICAL_PRESTIGE_FIELD_NUMBER: _ClassVar[int]
    EQUALITY_STABLE_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOTS_FIELD_NUMBER: _ClassVar[int]
    ENDORSEMENTS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedScalarFieldContainer[str]
    periods: int
    ranking: _containers.RepeatedScalarFieldContainer[str]
    scores: _values_pb2.Scores
    shares: _values_pb2.Scores
    critical_prestige: float
    equality_stable: bool
    parameters: _values_pb2.Scores
    snapshots: _containers.RepeatedCompositeFieldContainer[Snapshot]
    endorsements: Endorsements
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, items: _Optional[_Iterable[str]] = ..., periods: _Optional[int] = ..., ranking: _Optional[_Iterable[str]] = ..., scores: _Optional[_Union[_values_pb2.Scores, _Mapping]] = ..., shares: _Optional[_Union[_values_pb2.Scores, _Mapping]] = ..., critical_prestige: _Optional[float] = ..., equality_stable: _Optional[bool] = ..., parameters: _Optional[_Union[_values_pb2.Scores, _Mapping]] = ..., snapshots: _Optional[_Iterable[_Union[Snapshot, _Mapping]]] = ..., endorsements: _Optional[_Union[Endorsements, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class Endorsements(_message.Message):
    __slots__ = ("periods", "winners", "losers", "weights")
    PERIODS_FIELD_NUMBER: _ClassVar[int]
    WINNERS_FIELD_NUMBER: _ClassVar[int]
    LOSERS_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    periods: _containers.RepeatedScalarFieldContainer[int]
    winners: _containers.RepeatedScalarFieldContainer[int]
    losers: _containers.RepeatedScalarFieldContainer[int]
    weights: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, periods: _Optional[_Iterable[int]] = ..., winners: _Optional[_Iterable[int]] = ..., losers: _Optional[_Iterable[int]] = ..., weights: _Optional[_Iterable[int]] = ...) -> None: ...
