//! The values that commands pass to each other, and Move's rules for taking and borrowing them.

use serde::de::DeserializeOwned;
use sui_sdk_types::{Argument, CommandArgumentError as Misuse, ExecutionError, StructTag};

use crate::objects::Draft;

pub(super) enum Value {
    Pure(Vec<u8>),
    Object(Draft),
    /// A shared object that the transaction did not ask to change.
    ReadOnly(Draft),
    Vector(StructTag, Vec<Draft>),
    /// So much of the sender's address balance.
    Withdrawal(u64),
}

/// A slot is empty once its value has been moved.
pub(super) struct Values {
    pub(super) gas: Option<Value>,
    pub(super) inputs: Vec<Option<Value>>,
    pub(super) results: Vec<Vec<Option<Value>>>,
}

impl Values {
    pub(super) fn pure<T: DeserializeOwned>(&mut self, argument: Argument) -> Result<T, Misuse> {
        match self.get(argument)? {
            Value::Pure(bytes) => bcs::from_bytes(bytes).map_err(|_| Misuse::InvalidBcsBytes),
            _ => Err(Misuse::TypeMismatch),
        }
    }

    pub(super) fn borrow(&mut self, argument: Argument, of: &StructTag) -> Result<&Draft, Misuse> {
        match &*self.get(argument)? {
            Value::Object(object) | Value::ReadOnly(object) if object.type_ == *of => Ok(object),
            other => Err(other.mismatch()),
        }
    }

    pub(super) fn borrow_mut(
        &mut self,
        argument: Argument,
        of: &StructTag,
    ) -> Result<&mut Draft, Misuse> {
        match self.get(argument)? {
            Value::Object(object) => {
                if object.type_ == *of {
                    Ok(object)
                } else {
                    Err(Misuse::TypeMismatch)
                }
            }
            Value::ReadOnly(object) if object.type_ == *of => Err(Misuse::InvalidObjectByMutRef),
            other => Err(other.mismatch()),
        }
    }

    /// Moves an object other than the gas coin.
    pub(super) fn take(&mut self, argument: Argument) -> Result<Draft, Misuse> {
        if argument == Argument::Gas {
            return Err(Misuse::InvalidGasCoinUsage);
        }
        self.take_even_gas(argument)
    }

    pub(super) fn take_even_gas(&mut self, argument: Argument) -> Result<Draft, Misuse> {
        match self.slot(argument)?.take().ok_or(Misuse::ArgumentWithoutValue)? {
            Value::Object(object) => Ok(object),
            Value::ReadOnly(_) => Err(Misuse::InvalidObjectByValue),
            other => Err(other.mismatch()),
        }
    }

    pub(super) fn take_withdrawal(&mut self, argument: Argument) -> Result<u64, Misuse> {
        match self.slot(argument)?.take().ok_or(Misuse::ArgumentWithoutValue)? {
            Value::Withdrawal(mist) => Ok(mist),
            other => Err(other.mismatch()),
        }
    }

    pub(super) fn take_of(&mut self, argument: Argument, of: &StructTag) -> Result<Draft, Misuse> {
        Some(self.take(argument)?).filter(|it| it.type_ == *of).ok_or(Misuse::TypeMismatch)
    }

    pub(super) fn take_vector(
        &mut self,
        argument: Argument,
        of: &StructTag,
    ) -> Result<Vec<Draft>, Misuse> {
        match self.slot(argument)?.take().ok_or(Misuse::ArgumentWithoutValue)? {
            Value::Vector(type_, objects) if type_ == *of => Ok(objects),
            other => Err(other.mismatch()),
        }
    }

    /// The input objects that no command moved. Every result is an object or a vector of them, so
    /// none may be left.
    pub(super) fn finish(self) -> Result<Vec<Draft>, ExecutionError> {
        for (result, values) in (0..).zip(&self.results) {
            if let Some((subresult, _)) = (0..).zip(values).find(|(_, value)| value.is_some()) {
                return Err(ExecutionError::UnusedValueWithoutDrop { result, subresult });
            }
        }
        let left = self.inputs.into_iter().chain([self.gas]).filter_map(|value| match value {
            Some(Value::Object(object)) => Some(object),
            _ => None,
        });
        Ok(left.collect())
    }

    fn get(&mut self, argument: Argument) -> Result<&mut Value, Misuse> {
        self.slot(argument)?.as_mut().ok_or(Misuse::ArgumentWithoutValue)
    }

    fn slot(&mut self, argument: Argument) -> Result<&mut Option<Value>, Misuse> {
        let (result, subresult) = match argument {
            Argument::Gas => return Ok(&mut self.gas),
            Argument::Input(index) => {
                let input = self.inputs.get_mut(usize::from(index));
                return input.ok_or(Misuse::IndexOutOfBounds { index });
            }
            Argument::Result(result) => (result, None),
            Argument::NestedResult(result, subresult) => (result, Some(subresult)),
        };
        let values = self.results.get_mut(usize::from(result));
        let values = values.ok_or(Misuse::IndexOutOfBounds { index: result })?;
        if subresult.is_none() && values.len() != 1 {
            return Err(Misuse::InvalidResultArity { result });
        }
        let subresult = subresult.unwrap_or(0);
        let value = values.get_mut(usize::from(subresult));
        value.ok_or(Misuse::SecondaryIndexOutOfBounds { result, subresult })
    }
}

impl Value {
    fn mismatch(&self) -> Misuse {
        match self {
            Self::Pure(_) => Misuse::InvalidUsageOfPureArgument,
            _ => Misuse::TypeMismatch,
        }
    }
}

/// Names the place, among its command's arguments, of the one that was misused.
pub(super) fn at(place: usize) -> impl Fn(Misuse) -> ExecutionError {
    move |kind| ExecutionError::CommandArgumentError { argument: place as u16, kind }
}
