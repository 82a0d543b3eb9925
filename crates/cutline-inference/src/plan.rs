//! Compiles a graph to tract execution plans.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard, PoisonError},
};

use anyhow::Result;
use tract_onnx::prelude::*;

/// Enough for the common aspect ratios at a few scales.
const MAX_CACHED_PLANS: usize = 64;

type Plan = Arc<TypedRunnableModel>;
type InputShapes = Vec<TVec<usize>>;

pub enum CompiledGraph {
    SinglePlan(Plan),
    PlanPerShape(Box<PlanCache>),
}

impl CompiledGraph {
    /// Compiles one plan for the input shapes that `graph` declares.
    pub fn for_declared_shapes(graph: InferenceModel) -> Result<Self> {
        compile_plan(graph).map(Self::SinglePlan)
    }

    /// Compiles one plan in which the height and width of the first input, an NCHW image, are symbolic.
    pub fn for_symbolic_image_size(mut graph: InferenceModel) -> Result<Self> {
        let mut image_fact = graph.input_fact(0)?.clone();
        for (axis, name) in [(2, "height"), (3, "width")] {
            image_fact.shape.set_dim(axis, graph.symbols.sym(name).into());
        }
        graph.set_input_fact(0, image_fact)?;
        Self::for_declared_shapes(graph)
    }

    /// Compiles a plan for each input shape on first use.
    pub fn for_each_shape(graph: InferenceModel) -> Self {
        Self::PlanPerShape(Box::new(PlanCache { graph, plans: Mutex::default() }))
    }

    pub fn run(&self, inputs: TVec<TValue>) -> Result<TVec<TValue>> {
        match self {
            Self::SinglePlan(plan) => plan.run(inputs),
            Self::PlanPerShape(cache) => cache.get_or_compile_plan(&inputs)?.run(inputs),
        }
    }
}

/// An LRU cache of plans, by input shapes.
pub struct PlanCache {
    graph: InferenceModel,
    /// The most recently used plan is first.
    plans: Mutex<VecDeque<(InputShapes, Plan)>>,
}

impl PlanCache {
    fn get_or_compile_plan(&self, inputs: &[TValue]) -> Result<Plan> {
        let shapes: InputShapes = inputs.iter().map(|input| input.shape().into()).collect();
        let cached_plan = self.lock_plans().iter().find(|(key, _)| *key == shapes).map(|(_, plan)| plan.clone());
        // The lock is not held while compiling, which takes as long as several runs.
        let plan = cached_plan.map_or_else(|| self.compile_for_inputs(inputs), Ok)?;
        let mut plans = self.lock_plans();
        plans.retain(|(key, _)| *key != shapes);
        plans.push_front((shapes, plan.clone()));
        plans.truncate(MAX_CACHED_PLANS);
        Ok(plan)
    }

    fn compile_for_inputs(&self, inputs: &[TValue]) -> Result<Plan> {
        let mut graph = self.graph.clone();
        for (index, input) in inputs.iter().enumerate() {
            graph.set_input_fact(index, InferenceFact::dt_shape(input.datum_type(), input.shape()))?;
        }
        compile_plan(graph)
    }

    fn lock_plans(&self) -> MutexGuard<'_, VecDeque<(InputShapes, Plan)>> {
        self.plans.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn compile_plan(graph: InferenceModel) -> Result<Plan> {
    graph.into_optimized()?.into_runnable()
}
