//! A call of the module `relay`: its arguments against the function's signature, then the court.

use openverdict_protocol::Hash;
use openverdict_sui::layout::{ADMIN_CAP, CLAIM, COURT, REFUSAL, RELAY};
use sui_sdk_types::{
    Address, Argument, CommandArgumentError as Misuse, Event, ExecutionError, MoveCall,
    MoveLocation, StructTag,
};

use super::{commands::Run, values::at};
use crate::{
    objects::{CLOCK, Draft, RANDOM, generic, identifier, plain},
    package::{Abort, Call, Function, Parameter, Question},
};

const MAX_EVENTS: usize = 1_024;

impl Run<'_> {
    pub(super) fn call(&mut self, move_call: &MoveCall) -> Result<(), ExecutionError> {
        let (package, Self { setting, writes, .. }) = (move_call.package, &mut *self);
        let court = writes.courts.remove(&package);
        let court = court.or_else(|| setting.world.courts.get(&package).cloned());
        let function = Function::named(&move_call.function).filter(|_| move_call.module == *RELAY);
        let (mut court, function) = court.zip(function).ok_or(ExecutionError::FunctionNotFound)?;
        let call = self.bind(function, move_call)?;

        let registry = court.packages.registry;
        let receipt = court.relay(&call, || self.fresh_id()).map_err(|Abort(code)| {
            let location = MoveLocation {
                package: registry,
                module: identifier(REFUSAL),
                function: 0,
                instruction: 0,
                function_name: Some(identifier("require")),
            };
            ExecutionError::MoveAbort { location, code }
        })?;
        self.writes.courts.insert(package, court);
        receipt.payments.into_iter().for_each(|(recipient, mist)| self.pay(recipient, mist));
        self.writes.events.extend(receipt.events.into_iter().map(|(type_, contents)| Event {
            package_id: package,
            module: identifier(RELAY),
            sender: call.sender,
            type_,
            contents,
        }));
        if self.writes.events.len() > MAX_EVENTS {
            return Err(ExecutionError::MovePrimitiveRuntimeError { location: None });
        }
        Ok(())
    }

    fn bind(&mut self, function: Function, move_call: &MoveCall) -> Result<Call, ExecutionError> {
        let MoveCall { package, type_arguments, arguments, .. } = move_call;
        if type_arguments.len() != usize::from(function.is_generic()) {
            return Err(ExecutionError::TypeArityMismatch);
        } else if arguments.len() != function.parameters().len() {
            return Err(ExecutionError::ArityMismatch);
        }
        let mut call = Call {
            function,
            coin: type_arguments.first().cloned().unwrap_or_else(|| StructTag::sui().into()),
            claim: None,
            payment: 0,
            command: Vec::new(),
            question: Question::default(),
            seed: None,
            sender: self.setting.transaction.sender,
            transaction: Hash(self.digest.into_inner()),
            version: self.setting.inputs.lamport_version(),
            now_ms: self.setting.world.now_ms,
        };
        for (place, (parameter, argument)) in
            function.parameters().iter().zip(arguments).enumerate()
        {
            self.bind_one(&mut call, *package, *parameter, *argument).map_err(at(place))?;
        }
        Ok(call)
    }

    fn bind_one(
        &mut self,
        call: &mut Call,
        package: Address,
        parameter: Parameter,
        argument: Argument,
    ) -> Result<(), Misuse> {
        let values = &mut self.values;
        match parameter {
            Parameter::Court => _ = values.borrow_mut(argument, &plain(package, COURT))?,
            Parameter::AdminCap => _ = values.borrow(argument, &plain(package, ADMIN_CAP))?,
            Parameter::Clock => _ = values.borrow(argument, &plain(Address::TWO, CLOCK))?,
            Parameter::Random => {
                values.borrow(argument, &plain(Address::TWO, RANDOM))?;
                call.seed = Some(self.seed);
            }
            Parameter::Claim => {
                let type_ = generic(package, CLAIM, vec![call.coin.clone()]);
                call.claim = Some(values.borrow_mut(argument, &type_)?.id());
            }
            Parameter::Payment => {
                let coins = values.take_vector(argument, &StructTag::coin(call.coin.clone()))?;
                call.payment = coins.iter().map(Draft::mist).fold(0, u64::saturating_add);
            }
            Parameter::Command => call.command = values.pure(argument)?,
            Parameter::Statement => call.question.statement = values.pure(argument)?,
            Parameter::Criteria => call.question.criteria = values.pure(argument)?,
            Parameter::Start => call.question.not_before_ms = values.pure(argument)?,
            Parameter::Budget => {
                call.payment = values.take_of(argument, &StructTag::gas_coin())?.mist()
            }
        }
        Ok(())
    }
}
